"use strict";

const BOX = { width: 246, line: 14, padding: 8, across: 24, down: 36, lane: 9, margin: 20 };

function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

// Reverse postorder, in which only the edges that close a loop lead backwards. No recursion: graphs can be deep.
function flowOrder(nodes) {
  const order = [];
  const seen = new Set();
  for (let root = 0; root < nodes.length; root++) {
    const stack = seen.has(root) ? [] : [[root, 0]];
    seen.add(root);
    while (stack.length) {
      const top = stack.at(-1);
      const next = nodes[top[0]].next[top[1]++];
      if (next === undefined) {
        order.push(stack.pop()[0]);
      } else if (!seen.has(next)) {
        seen.add(next);
        stack.push([next, 0]);
      }
    }
  }
  return order.reverse();
}

// Puts each block one row below the lowest block that leads to it.
function placeBoxes(nodes) {
  const boxes = nodes.map(node => ({ node, row: 0, height: (node.lines.length + 1) * BOX.line + 2 * BOX.padding }));
  const placed = new Set();
  for (const index of flowOrder(nodes)) {
    placed.add(index);
    for (const next of nodes[index].next) {
      if (!placed.has(next)) boxes[next].row = Math.max(boxes[next].row, boxes[index].row + 1);
    }
  }
  const rows = [];
  for (const box of boxes) (rows[box.row] ??= []).push(box);
  let y = BOX.down;
  const widths = [];
  for (const row of rows) {
    const rowWidth = row.length * (BOX.width + BOX.across);
    const bottom = y + row.reduce((tallest, box) => Math.max(tallest, box.height), 0);
    row.forEach((box, i) => Object.assign(box, { x: (i + 0.5) * (BOX.width + BOX.across) - rowWidth / 2, y, bottom }));
    widths.push(rowWidth);
    y = bottom + BOX.down;
  }
  return { boxes, widths, height: y };
}

// Edges that skip rows run beside the blocks that they pass, the shortest innermost. Returns how far out they reach.
function assignLanes(edges, widths) {
  const placed = [];
  for (const edge of edges.toSorted((a, b) => a.last - a.first - (b.last - b.first))) {
    edge.lane = 0;
    for (let row = edge.first - 1; row <= edge.last; row++) edge.lane = Math.max(edge.lane, (widths[row] ?? 0) / 2);
    for (const other of placed) {
      if (other.last >= edge.first && other.first <= edge.last) edge.lane = Math.max(edge.lane, other.lane + BOX.lane);
    }
    placed.push(edge);
  }
  return placed.reduce((reach, edge) => Math.max(reach, edge.lane), Math.max(...widths) / 2);
}

function edgePath({ from, to, back, lane }) {
  const start = from.y + from.height;
  if (lane === undefined) {
    const middle = from.bottom + BOX.down / 2;
    return `M${from.x},${start} V${from.bottom} C${from.x},${middle} ${to.x},${middle - 8} ${to.x},${to.y - 6} V${to.y}`;
  }
  const side = back ? -1 : 1;
  const shift = side * (BOX.width / 2 - 30);
  return `M${from.x + shift},${start} V${from.bottom + 10} H${side * lane} V${to.y - 16} H${to.x + shift} V${to.y}`;
}

function drawBox({ node, x, y, height }, visible) {
  const left = x - BOX.width / 2;
  const baseline = line => y + BOX.padding + (line + 0.8) * BOX.line;
  return svg("g", {},
    svg("rect", { x: left, y, width: BOX.width, height, rx: 5 }),
    svg("text", { x: left + BOX.padding, y: baseline(0), class: "title" }, visible(node.title)),
    svg("text", { x: left + BOX.width - BOX.padding, y: baseline(0), "text-anchor": "end" }, `${node.size} instr.`),
    ...node.lines.map((line, i) => svg("text", { x: left + BOX.padding, y: baseline(i + 1) }, visible(line))));
}

function drawGraph(nodes, visible) {
  const { boxes, widths, height } = placeBoxes(nodes);
  const edges = boxes.flatMap(from => from.node.next.map(index => {
    const to = boxes[index];
    return { from, to, back: to.row <= from.row, first: Math.min(from.row + 1, to.row), last: Math.max(from.row + 1, to.row) };
  }));
  const left = assignLanes(edges.filter(edge => edge.back), widths) + BOX.margin;
  const right = assignLanes(edges.filter(edge => edge.to.row > edge.from.row + 1), widths) + BOX.margin;
  const drawing = svg("svg", { viewBox: `${-left} 0 ${left + right} ${height}`, width: left + right, height, role: "img" },
    svg("marker", { id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 6, markerHeight: 6, orient: "auto" },
      svg("path", { d: "M0,0 L8,4 L0,8 z" })));
  for (const edge of edges) {
    drawing.append(svg("path", { d: edgePath(edge), class: edge.back ? "edge back" : "edge", "marker-end": "url(#arrow)" }));
  }
  for (const box of boxes) drawing.append(drawBox(box, visible));
  return { drawing, entry: left + boxes[0].x, loops: edges.filter(edge => edge.back).length };
}
