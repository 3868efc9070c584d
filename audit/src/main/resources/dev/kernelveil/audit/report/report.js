const PAGE = 100;
const LONGEST_NAME = 260;
const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

// Spells out characters that would be invisible, or would reorder the text around them.
const visible = text => String(text).replace(/[\p{Cc}\p{Cf}]/gu, c => "\\u" + c.codePointAt(0).toString(16).padStart(4, "0"));
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const shortPath = path => path.slice(path.lastIndexOf("/") + 1);

// Strings only ever become text nodes.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children.map(child => (child instanceof Node ? child : visible(child))));
  return node;
}

function titled(node, title) {
  node.title = visible(title);
  return node;
}

function button(label, action) {
  const node = element("button", "", label);
  node.addEventListener("click", action);
  return node;
}

// Only a page of rows is made at a time, however many there are.
function showPaged(parent, footer, items, render) {
  let shown = 0;
  const more = () => {
    parent.append(...items.slice(shown, shown + PAGE).map(render));
    shown += PAGE;
    footer.replaceChildren(shown < items.length ? button(`Show more (${items.length - shown} left)`, more) : "");
  };
  parent.replaceChildren();
  more();
}

function showHeader() {
  const { summary } = data;
  const images = Object.entries(summary.images).map(([kind, number]) => `${number.toLocaleString("en")} ${kind}`);
  byId("inputs").append(visible(data.inputs.join(", ")));
  byId("summary").append([count(summary.filesRead, "file") + " read", ...images, count(summary.kernels, "kernel")].join(" \u00b7 "));
  for (const severity of ["high", "medium", "low"]) {
    byId("totals").append(element("li", `card ${summary[severity] ? severity : "zero"}`, element("b", "", summary[severity]), severity));
  }
}

function evidenceItem({ subject, where, detail, kernels }) {
  const item = element("li", "", element("span", "code", subject), element("span", "quiet", where && ` in ${where}`));
  if (detail) {
    item.appendChild(element("pre", "")).append(detail.split("\n").map(visible).join("\n"));
  }
  for (const kernel of kernels) item.append(element("p", "quiet", "used by ", element("span", "code", kernel)));
  return item;
}

function findingBody(finding) {
  const left = finding.evidenceCount - finding.evidence.length;
  return element("div", "evidence",
    element("p", "", element("b", "", finding.title + ". "), finding.fix),
    element("p", "quiet code", finding.file),
    ...finding.reasons.map(reason => element("p", "", `Suppressed: ${reason}`)),
    element("ul", "", ...finding.evidence.map(evidenceItem)),
    element("p", "quiet", left ? `And ${left.toLocaleString("en")} more. The JSON report lists every name and path.` : ""));
}

function findingRow(finding) {
  const open = finding.state === "open";
  const row = element("details", "", element("summary", "",
    element("span", `badge ${open ? finding.severity : "accepted"}`, open ? finding.severity : finding.state),
    element("span", "code", finding.rule),
    element("span", "", finding.message),
    titled(element("span", "quiet", shortPath(finding.file)), finding.file)));
  row.addEventListener("toggle", () => row.append(findingBody(finding)), { once: true });
  return row;
}

// The first finding of each rule comes before the rest, so that a thousand of one kind cannot bury another kind.
function showFindings() {
  const rules = new Set();
  const rank = new Map(data.findings.map(finding => {
    const first = finding.state === "open" && !rules.has(finding.rule) && rules.add(finding.rule);
    return [finding, finding.state !== "open" ? 2 : first || data.findings.length <= PAGE ? 0 : 1];
  }));
  const footer = element("p", "");
  byId("findings").after(footer);
  showPaged(byId("findings"), footer, data.findings.toSorted((a, b) => rank.get(a) - rank.get(b)), findingRow);
  if (!data.findings.length) byId("findings").append(element("p", "", "Every byte was read, and no rule found anything."));
}

function coverageCell(gpu) {
  if (!gpu) return element("td", "none");
  const share = Math.floor((100 * (gpu.sass + gpu.jit)) / (gpu.sass + gpu.jit + gpu.nothing));
  const label = { sass: "SASS", jit: "JIT", partial: `${Math.max(1, share)}%`, none: "\u2013" }[gpu.status];
  return titled(element("td", gpu.status, label), `${gpu.gpu}: ${count(gpu.sass, "module")} with SASS, ${gpu.jit} by JIT, ${gpu.nothing} with nothing`);
}

function showCoverage() {
  const files = data.files.filter(file => file.coverage.length);
  const number = gpu => Number(gpu.slice("sm_".length)) || Infinity;
  const gpus = [...new Set(files.flatMap(file => file.coverage.map(cell => cell.gpu)))].sort((a, b) => number(a) - number(b));
  const heading = gpu => element("th", "", gpu.replace("sm_", ""));
  const row = file => element("tr", "",
    titled(element("th", "code", shortPath(file.file)), file.file),
    ...gpus.map(gpu => coverageCell(file.coverage.find(cell => cell.gpu === gpu))));
  const body = element("tbody", "");
  const footer = element("p", "");
  byId("coverage").append(element("thead", "", element("tr", "", element("th", "", "sm_"), ...gpus.map(heading))), body);
  byId("coverage").parentNode.after(footer);
  showPaged(body, footer, files, row);
  byId("coverage-section").hidden = !files.length;
}

async function graphOf(index) {
  const packed = Uint8Array.from(atob(data.graphs[Math.floor(index / data.batch)]), c => c.charCodeAt(0));
  const batch = await new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
  return batch.graphs[index % data.batch].nodes;
}

async function showGraph(kernel) {
  const nodes = await graphOf(kernel.index);
  const graph = nodes.length ? drawGraph(nodes, visible) : null;
  byId("graph-name").replaceChildren(visible(kernel.name));
  byId("graph-summary").replaceChildren(graph
    ? `From its ${visible(kernel.from)}: ${count(nodes.length, "block")}, ${count(graph.loops, "jump")} back (red)`
    : "Graphs are drawn from PTX, and from SASS for sm_70 and later. This kernel has neither.");
  byId("drawing").replaceChildren(graph?.drawing ?? "");
  byId("graph").showModal();
  byId("drawing").scrollTo((graph?.entry ?? 0) - byId("drawing").clientWidth / 2, 0);
}

// "sm_80 cubin", "sm_90 cubin" and "sm_90 ptx" read "cubin 80 90, ptx 90".
function imagesOf(kernel) {
  return [...Map.groupBy(kernel.images, image => image.split(" ").at(-1))]
    .map(([kind, images]) => [kind, ...images.map(image => image.replace(/^sm_| ?\S+$/g, ""))].join(" ").trim())
    .join(", ");
}

function kernelRow(kernel) {
  const { file } = data.files[kernel.file];
  const name = kernel.name.length > LONGEST_NAME ? kernel.name.slice(0, LONGEST_NAME) + "\u2026" : kernel.name;
  return element("tr", "",
    titled(element("td", "code", name), kernel.name),
    titled(element("td", "quiet", shortPath(file)), file),
    element("td", "quiet", imagesOf(kernel)),
    element("td", "number", kernel.size ? kernel.size.toLocaleString("en") : ""),
    element("td", "", button("Graph", () => showGraph(kernel))));
}

function showKernels() {
  data.kernels.forEach((kernel, index) => {
    kernel.index = index;
    kernel.text = `${kernel.name} ${data.files[kernel.file].file} ${kernel.images.join(" ")}`.toLowerCase();
  });
  const search = () => {
    const words = byId("search").value.toLowerCase().split(" ");
    const matches = data.kernels.filter(kernel => words.every(word => kernel.text.includes(word)));
    byId("matches").replaceChildren(`${matches.length.toLocaleString("en")} of ${count(data.kernels.length, "kernel")}`);
    showPaged(byId("kernels").tBodies[0], byId("more-kernels"), matches, kernelRow);
  };
  byId("search").addEventListener("input", search);
  search();
  byId("kernel-section").hidden = !data.kernels.length;
}

showHeader();
showFindings();
showCoverage();
showKernels();
