// Every screen works without this. It adds live progress, and a question before removing.
for (const form of document.querySelectorAll("[data-confirm]")) {
  form.addEventListener("submit", (event) => confirm(form.dataset.confirm) || event.preventDefault());
}

const progress = document.querySelector("[data-progress]");

async function follow() {
  try {
    const site = await (await fetch(progress.dataset.progress)).json();
    if (!site.due) return location.reload();
    if (site.checked_so_far) progress.querySelector("span").textContent = `Checking… ${site.checked_so_far} so far`;
  } catch {
    // The server may be restarting.
  }
  setTimeout(follow, 700);
}

if (progress) follow();
