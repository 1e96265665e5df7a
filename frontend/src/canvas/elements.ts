/** Turns a query into React Flow's nodes and edges, keeping the identity of those that have not changed. */
import { useMemo, useRef } from "react";
import { shallow } from "zustand/shallow";
import type { Point, Problem, QueryView } from "../api/types";
import { edgeId, type Selection } from "../app/state";
import { classes } from "../ui";
import type { FlowEdgeType } from "./FlowEdge";
import { NODE, positionsOf } from "./layout";
import type { NoteNodeType } from "./NoteNode";
import { portsOf, type WindowNodeType } from "./WindowNode";

export type CanvasNode = WindowNodeType | NoteNodeType;

/** What a gesture has changed in notes so far, by node id. The document hears of it at the end. */
export type InHand = Map<string, { position?: Point; size?: { width: number; height: number } }>;

const noteNodeId = (id: string) => `note ${id}`;

/** Whether either end of an edge is one of these windows. */
export const touches = (edge: { source: string; target: string }, windows: Pick<Set<string>, "has">) =>
  windows.has(edge.source) || windows.has(edge.target);

/** React Flow draws an element again whenever it is a new object. */
function useStable<T extends { id: string; data?: object }>(fresh: T[]): T[] {
  const known = useRef(new Map<string, T>());
  return useMemo(() => {
    const stable = fresh.map((element) => {
      const old = known.current.get(element.id);
      if (!old || !shallow(old.data, element.data)) return element;
      const next = { ...element, data: old.data };
      return shallow(old, next) ? old : next;
    });
    known.current = new Map(stable.map((element) => [element.id, element]));
    return stable;
  }, [fresh]);
}

export function useNodes(
  query: QueryView,
  problems: Problem[],
  selection: Selection,
  lifted: Set<string>,
  inHand: InHand,
): CanvasNode[] {
  const resting = useStable(
    useMemo((): CanvasNode[] => {
      const positions = positionsOf(query);
      const chosen = new Set(selection.windows);
      const here = problems.filter(({ target }) => target.query === query.name);
      const notes = query.notes.map((note): NoteNodeType => {
        const { x, y, width, height } = note;
        return {
          id: noteNodeId(note.id),
          type: "note",
          position: { x, y },
          width,
          height,
          measured: { width, height },
          zIndex: -1,
          selected: selection.notes.includes(note.id),
          data: { query: query.name, note },
        };
      });
      // A name that is used twice is a problem on the first of them, and one card.
      const windows = query.windows.filter(
        ({ name }, at, all) =>
          all.length === positions.size || all.findIndex((other) => other.name === name) === at,
      );
      return [
        ...notes,
        ...windows.map((window): WindowNodeType => {
          const own = here.filter(({ target }) => target.window === window.name);
          const errors = own.filter(({ severity }) => severity === "error").length;
          return {
            id: window.name,
            type: "window",
            position: positions.get(window.name) as Point,
            ...NODE,
            measured: NODE,
            handles: portsOf(window),
            selected: chosen.has(window.name),
            dragging: lifted.has(window.name),
            className: lifted.has(window.name) ? "lifted" : undefined,
            ariaRole: "group",
            ariaLabel: `Window ${window.name}`,
            data: {
              query: query.name,
              window,
              errors,
              warnings: own.length - errors,
              trouble: own.map(({ message }) => message).join("\n"),
            },
          };
        }),
      ];
    }, [query, problems, selection, lifted]),
  );
  return useMemo(
    () =>
      resting.map((node) => {
        const held = inHand.get(node.id);
        return held
          ? {
              ...node,
              ...held.size,
              measured: held.size ?? node.measured,
              position: held.position ?? node.position,
            }
          : node;
      }),
    [resting, inHand],
  );
}

export function useEdges(
  query: QueryView,
  selection: Selection,
  lifted: Set<string>,
  aimedAt: string | null,
): FlowEdgeType[] {
  return useStable(
    useMemo(() => {
      const windows = new Map(query.windows.map((window) => [window.name, window]));
      const drawn = new Map(
        query.edges
          .filter(({ source, target }) => windows.has(source) && windows.has(target))
          .map((edge) => [edgeId(edge), edge]),
      );
      return [...drawn].map(
        ([id, edge]): FlowEdgeType => ({
          id,
          type: "flow",
          source: edge.source,
          target: edge.target,
          selected: selection.edges.includes(id),
          className: classes(id === aimedAt && "aimed-at", touches(edge, lifted) && "lifted"),
          data: { query: query.name, edge, fields: windows.get(edge.source)?.schema ?? null },
        }),
      );
    }, [query, selection, lifted, aimedAt]),
  );
}
