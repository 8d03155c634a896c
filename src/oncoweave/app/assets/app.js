
function download(name, content) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(content), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function addButton(place, label, act) {
  place.appendChild(Object.assign(document.createElement("button"), { className: "link", textContent: label, onclick: act }));
}

// As in the saved tables, text that a spreadsheet would run starts with an apostrophe.
const asCell = (value) =>
  typeof value === "string" ? `"${value.replace(/^(?=[=+\-@\t\r].)/, "'").replaceAll('"', '""')}"` : (value ?? "NA");

function addDownloads(page) {
  for (const chart of page.querySelectorAll(".chart")) {
    const caption = chart.nextElementSibling;
    caption.querySelector("a")?.remove();
    for (const kind of ["svg", "pdf"]) {
      addButton(caption, kind.toUpperCase(), async () => {
        const drawn = await fetch(`figure.${kind}`, { method: "POST", body: JSON.stringify(chart.spec ?? dataOf(chart)) });
        download(`${chart.dataset.name}.${kind}`, await drawn.blob());
      });
    }
  }
  for (const listing of page.querySelectorAll(".listing:not(:has(footer a))")) {
    addButton(listing.querySelector("footer"), "Download", () => {
      const rows = [[...listing.querySelectorAll("th")].map((heading) => heading.textContent), ...listing.rows];
      download(`${listing.dataset.name}.tsv`, new Blob([rows.map((row) => row.map(asCell).join("\t") + "\n").join("")]));
    });
  }
}

new MutationObserver(() => {
  for (const page of document.querySelectorAll("article.page:not([data-seen])")) {
    page.toggleAttribute("data-seen");
    addDownloads(page);
    fill(page);
  }
}).observe(document.body, { childList: true, subtree: true });

// A reload, or a form drawn anew, keeps what was typed. "Replace" must be ticked afresh.
const isKept = (field) => field.matches?.("select, textarea, input[type=text][id]");

function restore(field) {
  const kept = JSON.parse(sessionStorage.getItem(field.id));
  if (kept === null || field.closest(".fresh")) return;
  if (field.options && ![...field.options].some((option) => [kept].flat().includes(option.value))) return;
  $(field).val(kept).trigger("change");
}

$(document).on("change input", ({ target }) => {
  if (isKept(target)) sessionStorage.setItem(target.id, JSON.stringify($(target).val()));
});
$(document).on("shiny:bound", ({ target }) => {
  if (isKept(target)) setTimeout(restore, 0, target);
});
$(document).on("shown.bs.tab", "ul.nav[id] a", ({ currentTarget: tab }) => {
  sessionStorage.setItem(tab.closest("ul").id, tab.dataset.value);
});
for (const field of document.querySelectorAll(".shiny-bound-input")) if (isKept(field)) restore(field);
for (const tabs of document.querySelectorAll("ul.nav[id]")) {
  [...tabs.querySelectorAll("a")].find((tab) => tab.dataset.value === sessionStorage.getItem(tabs.id))?.click();
}
