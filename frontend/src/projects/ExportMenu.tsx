import { Download, FileArchive, FileCode } from "lucide-react";
import { useState } from "react";
import { usePasswordExport } from "../accounts/exporting";
import { api } from "../api/client";
import { flush, useDocument } from "../api/document";
import type { WeirOnlyFeature } from "../api/types";
import { Button, Dialog, Menu, type MenuItem, plural, toast, toastError } from "../ui";
import "./projects.css";

type Format = "xml" | "zip";

const PATHS_SHOWN = 4;

/** The browser streams it to disk, so a package may be larger than memory. */
function startDownload(id: string, format: Format): void {
  Object.assign(document.createElement("a"), { href: api.exportUrl(id, format), download: "" }).click();
  if (format === "zip") api.leftOut(id).then(warnOfLeftOut, toastError);
}

function warnOfLeftOut(paths: string[]): void {
  if (!paths.length) return;
  const more = paths.length > PATHS_SHOWN ? ` and ${paths.length - PATHS_SHOWN} more` : "";
  toast(`The package leaves out ${paths.slice(0, PATHS_SHOWN).join(", ")}${more}.`, { tone: "warning" });
}

/** Exports from outside the workspace, where a notice stands in for the list of features. */
export function exportProject(id: string, format: Format): void {
  api.weirOnly(id).then((features) => {
    startDownload(id, format);
    const labels = [...new Set(features.map(({ label }) => label))];
    if (labels.length) toast(`SAS ESP does not have: ${labels.join(", ")}.`, { tone: "warning" });
  }, toastError);
}

/** Exports what is on screen, saved or not. `more` are further items, such as the diagram. */
export function ExportMenu({ more = [] }: { more?: MenuItem[] }) {
  const id = useDocument((state) => state.document?.id);
  const [held, setHeld] = useState<{ format: Format; features: WeirOnlyFeature[] } | null>(null);
  const withPasswords = usePasswordExport();
  if (!id) return null;

  const begin = async (format: Format) => {
    await flush();
    if (useDocument.getState().document?.view.broken)
      toast("The XML is exported as it is, and it is not valid. Nothing can load it.", { tone: "warning" });
    const features = await api.weirOnly(id);
    if (features.length) setHeld({ format, features });
    else startDownload(id, format);
  };
  const item = (format: Format) => ({ onSelect: () => void begin(format).catch(toastError) });
  return (
    <>
      <Menu
        align="end"
        trigger={
          <Button variant="ghost" icon={Download} data-tip="Export the project">
            Export
          </Button>
        }
        items={[
          { label: "Project XML", hint: "The model alone, as ESP loads it", icon: FileCode, ...item("xml") },
          {
            label: "Package (.zip)",
            hint: "The model with its files",
            icon: FileArchive,
            ...item("zip"),
          },
          ...withPasswords,
          ...more,
        ]}
      />
      {held && (
        <Dialog
          title={`This project uses ${plural(held.features.length, "feature")} that only Weir has`}
          onClose={() => setHeld(null)}
          footer={
            <>
              <Button onClick={() => setHeld(null)}>Cancel</Button>
              <Button
                variant="primary"
                onClick={() => {
                  startDownload(id, held.format);
                  setHeld(null);
                }}
              >
                Export anyway
              </Button>
            </>
          }
        >
          <p>The export runs in Weir as it is. SAS ESP will refuse or ignore these:</p>
          <ul className="plain-list ruled">
            {held.features.map(({ target, label }, index) => (
              <li key={index} className="row">
                <span className="grow">{label}</span>
                <span className="muted truncate">{target.window ?? target.query ?? "Project"}</span>
              </li>
            ))}
          </ul>
        </Dialog>
      )}
    </>
  );
}
