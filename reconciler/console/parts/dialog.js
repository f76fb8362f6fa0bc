// A question that must be answered before anything else is done.
import { draw, h } from "../base/dom.js";
import { button } from "./widgets.js";

/**
 * Gives the form's fields, or null if the person has cancelled.
 * @param {Question} question
 * @returns {Promise<FormData | null>}
 */
export function ask({ title, contents, confirm, cancel = "Cancel", isDangerous }) {
  const dialog = document.body.appendChild(document.createElement("dialog"));
  /** @type {FormData | null} */
  let answer = null;

  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    answer = new FormData(/** @type {HTMLFormElement} */ (event.target));
    dialog.close();
  }

  // Cancel comes first, and so has the focus unless there is a field.
  draw(
    dialog,
    h(
      "form",
      { onsubmit },
      h("h2", { id: "question" }, title),
      contents,
      h(
        "footer",
        {},
        button(cancel, () => dialog.close()),
        h(`button.button.${isDangerous ? "danger" : "primary"}`, { type: "submit" }, confirm),
      ),
    ),
  );
  dialog.setAttribute("aria-labelledby", "question");
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(answer);
    }),
  );
}

/**
 * Asks before data is lost. For a lasting stack, the person types its name.
 * @param {Stack} stack
 * @param {string} verb
 * @param {string} loss
 */
export async function confirmLoss({ name, temporary }, verb, loss) {
  const typed = h(
    "label",
    {},
    "Type ",
    h("code", {}, name),
    " to confirm",
    h("input.field", {
      required: true,
      pattern: name,
      title: name,
      autocomplete: "off",
      autocapitalize: "off",
      spellcheck: "false",
    }),
  );
  const contents = [h("p", {}, loss), !temporary && typed];
  const confirm = `${verb} ${name}`;

  return (await ask({ title: `${confirm}?`, contents, confirm, isDangerous: true })) !== null;
}
