// Adds and removes repeated groups of fields. A [data-add] button copies the <template> before it.

let added = 0;

export function enableRepeating() {
  document.addEventListener("click", ({ target }) => {
    if (target.closest("[data-add]")) add(target.closest("fieldset").querySelector("template"));
    if (target.closest("[data-remove]")) remove(target.closest("fieldset"));
  });
}

function add(template) {
  const group = template.content.firstElementChild.cloneNode(true);
  const key = `new${(added += 1)}`;
  for (const field of group.querySelectorAll("[name]")) {
    field.name = field.name.replace("NEW", key);
    if (field.value === "NEW") field.value = key;
  }
  template.before(group);
  group.querySelector("input:not([type=hidden]), textarea").focus();
}

function remove(group) {
  group.parentElement.querySelector("[data-add]").focus();
  group.remove();
}
