/**
 * Windows that are being dragged, with their edges. They are drawn on a sheet above the graph,
 * because moving one inside it has React Flow and the browser visit all the others in every frame.
 */
import { useViewport } from "@xyflow/react";
import { useEffect, useMemo } from "react";
import { create } from "zustand";
import { useShallow } from "zustand/shallow";
import type { Point } from "../api/types";
import { type CanvasNode, touches } from "./elements";
import { FlowEdge, type FlowEdgeType, inPort, outPort } from "./FlowEdge";
import { NODE, type Positions } from "./layout";
import { Card, PORT } from "./WindowNode";

const useCarried = create<Positions>(() => new Map());

export const carry = (windows: Positions) => useCarried.setState(windows, true);
export const putDown = () => carry(new Map());

/** The names of the carried windows. It stays the same while they move. */
export function useLifted(): Set<string> {
  useEffect(() => putDown, []);
  return useCarried(useShallow((carried) => new Set(carried.keys())));
}

export function Carried({ nodes, edges }: { nodes: CanvasNode[]; edges: FlowEdgeType[] }) {
  const carried = useCarried();
  const { x, y, zoom } = useViewport();
  const resting = useMemo(() => new Map(nodes.map(({ id, position }) => [id, position])), [nodes]);
  const at = (id: string) => (carried.get(id) ?? resting.get(id)) as Point;
  return (
    <div className="carried" aria-hidden>
      <div style={{ transform: `translate(${x}px, ${y}px) scale(${zoom})` }}>
        <svg role="presentation">
          {edges
            .filter((edge) => touches(edge, carried))
            .map(({ id, source, target, data }) => {
              const [from, to] = [outPort(at(source)), inPort(at(target))];
              return (
                <FlowEdge
                  key={id}
                  source={source}
                  sourceX={from.x}
                  sourceY={from.y + PORT / 2}
                  targetX={to.x}
                  targetY={to.y - PORT / 2}
                  data={data}
                />
              );
            })}
        </svg>
        {nodes.map(
          ({ id, type, data }) =>
            type === "window" &&
            carried.has(id) && (
              <div key={id} className="selected" style={{ ...NODE, left: at(id).x, top: at(id).y }}>
                <Card data={data} />
              </div>
            ),
        )}
      </div>
    </div>
  );
}
