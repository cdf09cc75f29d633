// Says what is wrong with the open page. `wanted` has selectors, each with text that one of its
// elements must show.
(wanted) => {
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const box = (element) => element.getBoundingClientRect();
  const hash = (link) => link.getAttribute("href").slice(1);
  const faults = [];
  all("details").forEach((details) => (details.open = true));

  for (const [selector, text] of wanted) {
    const shows = (own) => box(own).width > 0 && own.textContent.includes(text);
    if (!all(selector).some(shows)) faults.push(`no ${selector} shows "${text}"`);
  }
  for (const own of all("script, marquee, parsererror, [onerror]")) {
    faults.push(`has the markup ${own.outerHTML}`);
  }
  const root = document.documentElement;
  if (document.body && root.scrollWidth > root.clientWidth) faults.push("scrolls sideways");

  const ids = all("[id]").map((own) => own.id);
  if (new Set(ids).size < ids.length) faults.push("has an ID twice");
  for (const link of all("a")) {
    if (!document.getElementById(hash(link))) faults.push(`#${hash(link)} leads nowhere`);
  }
  // Each kind of target must be in view once its link is followed, and under no sticky header.
  const kinds = new Map(all("a").map((link) => [hash(link).replace(/0x.*|\d+$/, ""), hash(link)]));
  for (const id of kinds.values()) {
    const target = document.getElementById(id);
    if (!target) continue;
    target.scrollIntoView();
    const shown = target.matches(".anchor") ? target.parentNode.querySelector("h2") : target;
    const first = shown.getClientRects()[0];
    const seen = document.elementFromPoint(first.left + first.width / 2, first.top + 6);
    if (!shown.contains(seen)) faults.push(`#${id} lands out of sight`);
  }
  all(".scroll").forEach((own) => own.scrollTo(0, 0));
  scrollTo(0, 0);
  if (all("img").some((image) => !image.naturalWidth)) faults.push("has a broken picture");

  for (const chart of all("svg")) {
    const [frame, labels] = [box(chart), all("text", chart)];
    labels.forEach((label, index) => {
      const own = box(label);
      if (own.left < frame.left - 1 || own.right > frame.right + 1 || own.bottom > frame.bottom + 1) {
        faults.push(`"${label.textContent}" is cut off`);
      }
      const overlap = (a, b, from, to) => Math.min(a[to], b[to]) - Math.max(a[from], b[from]) > 2;
      for (const other of labels.slice(0, index)) {
        if (overlap(own, box(other), "left", "right") && overlap(own, box(other), "top", "bottom")) {
          faults.push(`"${label.textContent}" covers "${other.textContent}"`);
        }
      }
    });
  }
  return faults;
}
