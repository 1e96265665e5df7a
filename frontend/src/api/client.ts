/** A function for each route about projects. Edits go through the store in `document.ts`. */
import { apiUrl, request } from "./http";
import type {
  Catalog,
  Command,
  Comparison,
  DocumentState,
  Envelope,
  Example,
  Keep,
  Mention,
  Needs,
  Overlap,
  ProjectFile,
  ProjectSummary,
  Reply,
  ResultDifference,
  Snapshot,
  Version,
  WeirOnlyFeature,
} from "./types";

/** One side of a comparison: a version's number, the draft, or the file as it is on disk. */
export type Side = number | "draft" | "disk";

const get = <T>(path: string, query?: Record<string, string | number>) =>
  request<T>("GET", apiUrl(path, query));
const post = <T>(path: string, body: unknown = {}) => request<T>("POST", apiUrl(path), body);

function form(files: File[], fields: Record<string, string> = {}): FormData {
  const data = new FormData();
  for (const file of files) data.append("files", file);
  for (const [name, value] of Object.entries(fields)) data.append(name, value);
  return data;
}

export const api = {
  catalog: () => get<Catalog>("/catalog"),
  examples: () => get<Example[]>("/examples"),

  projects: () => get<ProjectSummary[]>("/projects"),
  bin: () => get<ProjectSummary[]>("/projects", { deleted: "true" }),
  createProject: (from: { name?: string; example?: string; xml?: string }) =>
    post<ProjectSummary>("/projects", from),
  /** One .xml or .zip, and any data files that go with it. */
  importProject: (files: File[]) => post<ProjectSummary>("/projects/import", form(files)),
  renameProject: (id: string, name: string) => post<ProjectSummary>(`/projects/${id}/rename`, { name }),
  duplicateProject: (id: string) => post<ProjectSummary>(`/projects/${id}/duplicate`),
  deleteProject: (id: string) => request<void>("DELETE", apiUrl(`/projects/${id}`)),
  undeleteProject: (id: string) => post<ProjectSummary>(`/projects/${id}/undelete`),
  purgeProject: (id: string) => post<void>(`/projects/${id}/purge`),
  exportUrl: (id: string, format: "xml" | "zip") => apiUrl(`/projects/${id}/export`, { format }),
  leftOut: (id: string) => get<string[]>(`/projects/${id}/left-out`),
  weirOnly: (id: string) => get<WeirOnlyFeature[]>(`/projects/${id}/weir-only`),
  needs: (id: string) => get<Needs>(`/projects/${id}/needs`),

  snapshot: (id: string) => get<Snapshot>(`/projects/${id}`),
  state: (id: string) => get<DocumentState>(`/projects/${id}/state`),
  /** A command that was applied before is answered with a whole snapshot. */
  command: (id: string, envelope: Envelope) =>
    post<Reply | (Snapshot & Pick<Reply, "outcome">)>(`/projects/${id}/commands`, envelope),
  /** What others changed since `base`, beside what `commands` would have changed. */
  overlap: (id: string, base: number, commands: Command[]) =>
    post<Overlap>(`/projects/${id}/overlap`, { base, commands }),
  diskOverlap: (id: string) => get<Overlap>(`/projects/${id}/overlap`),
  /** Ends a conflict with the disk, or with `edits` one with another tab. The loser becomes a version. */
  settle: (id: string, keep: Keep, edits?: { base: number; commands: Command[] }) =>
    post<Snapshot>(`/projects/${id}/settle`, { keep, edits }),
  save: (id: string, name = "") => post<DocumentState>(`/projects/${id}/save`, { name }),
  copyWindows: (id: string, query: string, windows: string[]) =>
    post<{ xml: string }>(`/projects/${id}/copy`, { query, windows }).then(({ xml }) => xml),

  versions: (id: string) => get<Version[]>(`/projects/${id}/versions`),
  nameVersion: (id: string, version: number, name: string) =>
    post<Version>(`/projects/${id}/versions/${version}`, { name }),
  compare: (id: string, before: Side, after: Side) =>
    get<Comparison>(`/projects/${id}/compare`, { before, after }),
  compareResults: (id: string, before: Side, after: Side) =>
    post<ResultDifference[]>(`/projects/${id}/compare/results`, { before, after }),

  files: (id: string) => get<ProjectFile[]>(`/projects/${id}/files`),
  outputFiles: (id: string) => get<ProjectFile[]>(`/projects/${id}/files`, { output: "true" }),
  /**
   * Without `folder`, each goes where its kind belongs. Without `replace`, a name that is taken by
   * other content is refused with status 409.
   */
  uploadFiles: (id: string, files: File[], folder?: string, replace = false) =>
    post<ProjectFile[]>(
      `/projects/${id}/files`,
      form(files, { ...(folder !== undefined && { folder: folder || "." }), replace: String(replace) }),
    ),
  fileUrl: (id: string, path: string) => apiUrl(`/projects/${id}/file`, { path }),
  /** The start of a file. `text` is null for a binary one; `whole` says it may be edited. */
  readFile: (id: string, path: string) =>
    get<{ text: string | null; whole: boolean }>(`/projects/${id}/file/text`, { path }),
  writeFile: (id: string, path: string, text: string) =>
    post<ProjectFile>(`/projects/${id}/file/text`, { path, text }),
  renameFile: (id: string, path: string, to: string) =>
    post<{ toCheck: Mention[] }>(`/projects/${id}/file/rename`, { path, to }),
  deleteFile: (id: string, path: string) => request<void>("DELETE", apiUrl(`/projects/${id}/file`, { path })),
};

/** How the XML refers to a file of the project. */
export const projectPath = (path: string) => `@ESP_PROJECT_HOME@/${path}`;
