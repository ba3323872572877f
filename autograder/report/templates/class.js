// Sorts the tables, and keeps the order, the open lists and the scroll position for Back.
const tables = [...document.querySelectorAll("table.rows")].filter(table => table.tHead && table.tBodies.length);
const lists = [...document.querySelectorAll("details")];
const firstOrder = tables.map(table => [...table.tBodies[0].rows]);
const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });
const sorts = history.state?.sorts ?? {};

function keyOf(cell) {
  if ("sort" in cell.dataset || cell.classList.contains("figure")) {
    const number = parseFloat(cell.dataset.sort ?? cell.textContent);
    return Number.isNaN(number) ? null : number;
  }
  return cell.textContent.trim();
}

// Rows with no value come last in either direction.
function compare(a, b, direction) {
  if (a === null || b === null) return (a === null) - (b === null);
  return direction * (typeof a === "number" ? a - b : collator.compare(a, b));
}

function sort(at) {
  const { column, direction } = sorts[at];
  const keyed = firstOrder[at].map(row => ({ row, key: keyOf(row.cells[column]) }));
  keyed.sort((a, b) => compare(a.key, b.key, direction));
  for (const { row } of keyed) tables[at].tBodies[0].append(row);
  for (const heading of tables[at].tHead.rows[0].cells) {
    if (heading.cellIndex !== column) heading.removeAttribute("aria-sort");
    else heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
  }
}

function remember() {
  history.replaceState({ sorts, open: lists.map(list => list.open), top: scrollY }, "");
}

tables.forEach((table, at) => {
  for (const heading of table.tHead.rows[0].cells) {
    if (!heading.textContent) continue;
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    heading.addEventListener("click", () => {
      const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      sorts[at] = { column: heading.cellIndex, direction };
      sort(at);
    });
  }
  if (sorts[at]?.column < table.tHead.rows[0].cells.length) sort(at);
});

if (history.state) {
  lists.forEach((list, at) => { list.open = history.state.open[at] ?? false; });
  scrollTo(0, history.state.top);
}
for (const event of ["click", "toggle", "scrollend"]) addEventListener(event, remember, event === "toggle");
