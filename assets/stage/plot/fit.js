// On a projector nobody scrolls, so a lesson's pictures give up the height that the window lacks.

const BELOW = 20; // pixels that stay free

/** @param {HTMLElement} stage presenter.css takes `--ml-less` from the height of each picture */
export function fitWindow(stage) {
  stage.style.removeProperty("--ml-less");
  const cards = [...stage.querySelectorAll(".ml-card:has(.ml-surface, .ml-plot)")];
  const rows = new Set(cards.map((card) => Math.round(card.getBoundingClientRect().top))).size;
  const scrolled = stage.closest("[data-testid=stMain]")?.scrollTop ?? 0;
  const over = stage.getBoundingClientRect().bottom + scrolled + BELOW - innerHeight;
  if (rows && over > 0) stage.style.setProperty("--ml-less", `${Math.ceil(over / rows)}px`);
}
