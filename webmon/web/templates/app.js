// Every screen works without this. It adds live progress, the slider for pictures, Enter to preview the start page, and a question before removing.
for (const form of document.querySelectorAll("[data-confirm]")) {
  form.addEventListener("submit", (event) => confirm(form.dataset.confirm) || event.preventDefault());
}

document.querySelector("input[name=page]")?.addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  event.target.form.querySelector("button[name=preview]").click();
});

for (const slider of document.querySelectorAll(".slider")) {
  slider.hidden = false;
  slider.querySelector("input").addEventListener("input", ({ target }) => {
    slider.querySelector("clipPath rect").setAttribute("width", target.value);
    for (const end of ["x1", "x2"]) slider.querySelector("line").setAttribute(end, target.value);
  });
}

const progress = document.querySelector("[data-progress]");

// A reload would call off the way to the next screen, if that has begun.
let isLeaving = false;
addEventListener("beforeunload", () => (isLeaving = true));
addEventListener("pageshow", () => (isLeaving = false));

async function follow() {
  try {
    const site = await (await fetch(progress.dataset.progress)).json();
    const going = site.runs.filter((run) => run.outcome === "running").map((run) => String(run.id));
    const isOver = progress.dataset.run === "0" ? !site.due && !going.length : !going.includes(progress.dataset.run);
    if (isOver && !isLeaving) return location.reload();
    if (site.checked_so_far) progress.querySelector("span").textContent = `Checking… ${site.checked_so_far} so far`;
  } catch {
    // The server may be restarting.
  }
  setTimeout(follow, 700);
}

if (progress) follow();
