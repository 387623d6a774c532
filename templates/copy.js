(wording => {
  if (!window.ClipboardItem || !navigator.clipboard) return;

  const asText = "mso-number-format:'\\@';";  // or Excel would read 3/12 as a date, and =x as a formula

  function add(parent, tag, text, style) {
    const element = parent.appendChild(document.createElement(tag));
    element.textContent = text;
    element.setAttribute("style", style);
    return element;
  }

  function copyOf(block) {
    const source = block.querySelector("table"), holder = document.createElement("div");
    const rows = [...source.querySelectorAll("thead tr, tbody tr")], headers = source.tHead.rows.length;
    const written = [...rows[headers - 1].cells].map(cell => !cell.matches(".plot"));
    const font = size => `margin:0;font-family:Arial,'Malgun Gothic',sans-serif;font-size:${size}pt;`;
    const lines = [source.caption.textContent];
    add(holder, "p", lines[0], font(9.5) + "font-weight:bold");
    const table = add(holder, "table", "", "border-collapse:collapse");
    const head = table.createTHead(), body = table.createTBody();
    rows.forEach((row, place) => {
      const copy = (place < headers ? head : body).insertRow(), texts = [];
      let rules = "", column = 0;
      if (place == 0 || row.matches(".ruled")) rules += "border-top:1pt solid black;";
      if (place == headers - 1 || place == rows.length - 1) rules += "border-bottom:1pt solid black;";
      for (const cell of row.cells) {
        const span = written.slice(column, column += cell.colSpan).filter(Boolean).length;
        if (!span) continue;
        const wrapping = cell.matches("td") ? "white-space:nowrap" : "";
        const own = add(copy, "td", "", `${rules}padding:1pt 5pt;${asText}${wrapping}`);
        const indent = cell.className.match(/indent-(\d)/)?.[1] ?? 0;
        const weight = cell.matches("thead th, .heading th, .panel th") ? "bold" : "normal";
        own.colSpan = span;
        // An empty paragraph would take the receiving document's font, and make the row taller.
        add(own, "p", cell.textContent || "\u00a0", `${font(9)}margin-left:${9 * indent}pt;font-weight:${weight}`);
        texts.push(cell.textContent, ...Array(span - 1).fill(""));
      }
      lines.push(texts.join("\t"));
    });
    for (const note of block.querySelectorAll(".note")) {
      lines.push(add(holder, "p", note.textContent, font(8)).textContent);
    }
    return new ClipboardItem({
      "text/html": new Blob([holder.innerHTML], {type: "text/html"}),
      "text/plain": new Blob([lines.join("\n")], {type: "text/plain"}),
    });
  }

  function addButton(block, title, copy) {
    const button = document.createElement("button");
    Object.assign(button, {type: "button", className: "copy", textContent: wording.copy, ariaLive: "polite", title});
    button.onclick = async () => {
      button.textContent = await copy().then(() => wording.copied, () => wording.failed);
      setTimeout(() => button.textContent = wording.copy, 2000);
    };
    block.prepend(button);
  }

  for (const block of document.querySelectorAll(".table:has(caption):has(thead)")) {
    addButton(block, block.querySelector("caption").textContent, () => navigator.clipboard.write([copyOf(block)]));
  }
  for (const code of document.querySelectorAll(".code pre")) {
    addButton(code.parentElement, "", () => navigator.clipboard.writeText(code.textContent + "\n"));
  }
})(document.currentScript.dataset);
