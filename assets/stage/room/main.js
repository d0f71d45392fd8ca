// A student's page: the way into a class, and then the lecturer's step or the homework.

import { Notices } from "../desk/notices.js";
import { rememberClass, takeSeat } from "../desk/seat.js";
import { html, say } from "../dom.js";
import { Homework } from "./homework.js";
import { Line } from "./line.js";
import { Step } from "./step.js";

const OFFLINE = "No connection to the class. Your answers are kept, and sent when it is back.";
const OFFLINE_AFTER_MS = 1500;
const AT_HOMEWORK = "at homework"; // in the seat's draft, so that the way back leads there

const folder = new URL("..", import.meta.url);
const base = new URL("../..", folder).pathname;
const main = document.querySelector("main") ?? document.body;
const tidy = (/** @type {string} */ code) => code.toUpperCase().replace(/%20|[^A-Z0-9]/g, "");

/** @param {string} trouble */
function askForCode(trouble = "") {
  const field = html("input", { required: "", autocapitalize: "characters", autocomplete: "off", spellcheck: "false", autofocus: "" });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    location.assign(`${base}class/${tidy(field.value) || "0"}`);
  };
  const form = html("form", { onsubmit }, html("label", {}, "The code on the projector", field), html("button", { class: "plain primary" }, "Join"));
  main.replaceChildren(html("h1", {}, "Join a class"), html("p", { class: "error", role: "alert" }, trouble), form, html("a", { href: base }, "Open Mirror Lab"));
}

/** @param {string} code */
function attend(code) {
  const [seat, store] = takeSeat(code);
  const notices = new Notices();
  const step = new Step({ base, code }, (question, fields) => line.answer(question, fields), seat.unsent);
  const homework = new Homework(base, [seat, store], (fields) => line.answer("hand in", { kind: "homework", ...fields }));
  const tab = html("button", { type: "button", class: "plain", hidden: "", onclick: () => turn(!seat.draft[AT_HOMEWORK]) });
  const header = html("header", {}, html("span", { class: "soft" }, html("a", { href: base }, "Mirror Lab"), ` · class ${code}`), tab);
  /** @type {import("./step.js").View | null} */
  let view = null;
  let asked = "";
  let offline = 0;

  /** @param {boolean} toHomework */
  function turn(toHomework) {
    seat.draft[AT_HOMEWORK] = toHomework ? "yes" : "";
    store();
    show();
  }

  function show() {
    if (!view) return;
    const atHomework = Boolean(view.homework && seat.draft[AT_HOMEWORK]);
    if (!header.isConnected) main.replaceChildren(header, step.element, homework.element);
    tab.hidden = !view.homework;
    say(tab, atHomework ? "Back to the class" : "Homework");
    [step.element.hidden, homework.element.hidden] = [atHomework, !atHomework];
    if (atHomework && asked !== view.homework) line.answer("sheet", { kind: "homework" });
    asked = atHomework ? view.homework : "";
    if (!atHomework) step.update(view);
  }

  /** @param {import("./line.js").Message} message */
  function hear(message) {
    if (message.type === "offline") offline ||= setTimeout(() => notices.show(OFFLINE, "warning", true), OFFLINE_AFTER_MS);
    else if (message.type === "outdated") location.reload();
    else if (message.type === "refused") {
      rememberClass("");
      askForCode(message.text);
    } else {
      clearTimeout(offline);
      offline = 0;
      notices.hide(OFFLINE);
      rememberClass(code);
      view = message.view;
      show();
      if (message.sheet) homework.update(message.sheet);
      if (message.error && message.question === "hand in" && view?.homework) homework.tell(message.error, true);
      else if (message.error) notices.show(message.error, "warning");
    }
  }

  document.body.append(notices.element);
  const line = new Line(new URL("../class", folder.href.replace(/^http/, "ws")), { release: folder.pathname.split("/").at(-2) ?? "", code }, [seat, store], hear);
}

// A page that comes out of the browser's cache may have missed answers from another.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
const code = tidy(location.pathname.slice(`${base}class/`.length));
if (code) attend(code);
else askForCode();
