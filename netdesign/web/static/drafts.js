// What is typed in a form that has not been sent stays with its tab, across pages and reloads.

const keyOf = (form) => `draft ${form.getAttribute("action")}`;
const isBox = (field) => field.type === "checkbox";
const fieldsIn = (form) => [...form.elements].filter((field) => field.name);
// Boxes come and go with the designs, so they go by value; other fields of one name by their order.
const nameOf = (field) => `${field.name} ${isBox(field) ? field.value : fieldsIn(field.form).filter((each) => each.name === field.name).indexOf(field)}`;

export function forgetDraft(form) {
  if (form?.dataset.draft === "until sent") sessionStorage.removeItem(keyOf(form));
}

addEventListener("input", ({ target: { form } }) => {
  if (!form?.dataset.draft) return;
  const typed = fieldsIn(form).map((field) => [nameOf(field), isBox(field) ? field.checked : field.value]);
  sessionStorage.setItem(keyOf(form), JSON.stringify(Object.fromEntries(typed)));
});

for (const form of document.querySelectorAll("form[data-draft]")) {
  const typed = JSON.parse(sessionStorage.getItem(keyOf(form))) ?? {};
  for (const field of fieldsIn(form).filter((each) => typed[nameOf(each)])) {
    if (isBox(field)) field.checked = true;
    else if (!field.defaultValue) field.value = typed[nameOf(field)];
  }
}
