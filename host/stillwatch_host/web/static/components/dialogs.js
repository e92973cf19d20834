// Modal dialogs.

import { h } from "../lib/dom.js";

/** Shows a modal form, and resolves to whether a button with the value "yes" closed it. Leaving the view cancels it. */
export function showDialog(title, content, buttons, style = "") {
  const dialog = h(`dialog.card.padded.${style}`, { "aria-label": title },
    h("form.stack", { method: "dialog" }, h("h2", title), content, h(".row", h("button.push", { type: "button", onclick: () => dialog.close() }, "Cancel"), buttons)));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    dialog.remove();
    resolve(dialog.returnValue === "yes");
  }));
}

export const confirmDialog = (question, explanation, verb) =>
  showDialog(question, h("p.muted", explanation), h("button.danger", { value: "yes", "data-once": true }, verb));
