// Appended to a page: uses the timeline as a person would, and writes down what happens.
const seen = [];
addEventListener("error", (event) => seen.push(`error ${event.message}`));
addEventListener("load", () => {
  const canvas = document.querySelector("canvas"), box = canvas.getBoundingClientRect();
  const view = () => document.getElementById("view").value, tip = document.getElementById("tip");
  const at = (x, y) => ({ clientX: box.left + x, clientY: box.top + y });
  const changes = (name, action) => {
    const before = view() + canvas.toDataURL();
    action();
    seen.push(`${name} ${view() + canvas.toDataURL() === before ? "did nothing" : "works"}`);
  };
  const pointer = (type, x, y) => canvas.dispatchEvent(new PointerEvent(`pointer${type}`, at(x, y)));

  changes("wheel", () => canvas.dispatchEvent(new WheelEvent("wheel", { ...at(400, 40), deltaY: -400 })));
  changes("drag", () => (pointer("down", 400, 40), pointer("move", 300, 40), pointer("up", 300, 40)));
  changes("button", () => document.getElementById("kernels").click());
  const [x, y] = [[...Array(box.width | 0).keys()].find((x) => (pointer("move", x, box.height - 14), !tip.hidden)), box.height - 14];
  seen.push(`tip ${tip.textContent}`);
  changes("click", () => (pointer("down", x, y), pointer("up", x, y)));
  seen.push(`images ${document.images.length}`, `title ${document.title}`, `text ${document.body.innerText}`);
  document.documentElement.textContent = seen.join("; ");
});
