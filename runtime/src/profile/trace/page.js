"use strict";
// The timeline. Times are nanoseconds; a track has a row for each depth of nesting.
addEventListener("DOMContentLoaded", () => {
  const GUTTER = 130, AXIS = 24, ROW = 20, GAP = 8, SHORTEST = 100;
  const byId = (id) => document.getElementById(id);
  const canvas = document.querySelector("canvas"), pen = canvas.getContext("2d");
  const categories = [], texts = [], tracks = [], slices = [];

  for (const line of byId("events").textContent.split("\n")) {
    let record;
    try {
      record = JSON.parse(line);
    } catch {
      continue; // An empty line, or the last of a file that was cut short.
    }
    if (record[0] === "category") categories.push({ name: record[1], colour: record[2] });
    else if (record[0] === "text") texts.push(record[1]);
    else if (record[0] === "track") tracks.push({ name: record[1], onHost: record[2], slices: [], rows: [] });
    else {
      const [track, category, name, detail, start, length, follows] = record;
      const slice = { category: categories[category], name: texts[name], detail: texts[detail], start, end: start + length };
      if (follows) (slice.cause = slices.at(-1)).effect = slice;
      slices.push(slice);
      tracks[track].slices.push(slice);
    }
  }
  if (!byId("summary")) {
    const note = Object.assign(document.createElement("p"), { className: "note" });
    note.textContent = "incomplete: this file was cut short before its summary.";
    document.body.prepend(note);
  }

  let height = AXIS;
  tracks.sort((a, b) => b.onHost - a.onHost);
  for (const track of tracks) {
    track.top = height + GAP / 2;
    track.slices.sort((a, b) => a.start - b.start || b.end - a.end);
    for (const slice of track.slices) {
      let depth = track.rows.findIndex((row) => row.at(-1).end <= slice.start);
      if (depth < 0) depth = track.rows.push([]) - 1;
      track.rows[depth].push(slice);
      slice.top = track.top + depth * ROW;
    }
    height += track.rows.length * ROW + GAP;
  }

  const extent = (list) => list.reduce(([a, b], s) => [Math.min(a, s.start), Math.max(b, s.end)], [Infinity, 0]);
  const [first, last] = slices.length ? extent(slices) : [0, 1e6];
  let from = first, to = last, hovered, drag;
  const room = () => canvas.clientWidth - GUTTER;
  const timeAt = (x) => from + ((x - GUTTER) / room()) * (to - from);

  function length(ns) {
    const [unit, size] = ns >= 9995e5 ? ["s", 1e9] : ns >= 9995e2 ? ["ms", 1e6] : ["us", 1e3];
    return `${+(ns / size).toPrecision(3)} ${unit}`;
  }
  const instant = (ns, step) => `${(ns / 1e6).toFixed(Math.max(0, 6 - Math.floor(Math.log10(step))))} ms`;

  // The index of the first slice of a row that ends at or after `time`.
  function firstAfter(row, time) {
    let low = 0, high = row.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (row[middle].end < time) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  function draw() {
    const width = canvas.clientWidth, scale = room() / (to - from), xAt = (time) => GUTTER + (time - from) * scale;
    const style = getComputedStyle(document.body), [ink, quiet, rule] = ["--ink", "--quiet", "--rule"].map((name) => style.getPropertyValue(name));
    canvas.style.height = `${height}px`;
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "12px system-ui, sans-serif";
    pen.textBaseline = "middle";
    const box = (colour, ...place) => ((pen.fillStyle = colour), pen.fillRect(...place));
    const write = (colour, ...text) => ((pen.fillStyle = colour), pen.fillText(...text));

    const rough = Math.max(1, 110 / scale), power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
    for (let tick = Math.ceil(Math.max(0, from) / step) * step; tick < to; tick += step) {
      box(rule, xAt(tick), 4, 1, height);
      write(quiet, instant(tick, step), xAt(tick) + 4, 12);
    }

    const arrows = hovered ? [hovered.cause ?? hovered] : [];
    for (const track of tracks) {
      box(rule, 0, track.top - GAP / 2, width, 1);
      write(ink, track.name, 0, track.top + ROW / 2, GUTTER - 8);
      for (const row of track.rows) {
        const start = firstAfter(row, from), isSparse = firstAfter(row, to) - start < 40;
        // Of the slices that share a pixel, only the first is drawn.
        for (let at = start; at < row.length && row[at].start <= to; ) {
          const slice = row[at], left = Math.max(GUTTER, xAt(slice.start));
          const size = Math.max(1, Math.min(width, xAt(slice.end)) - left);
          box(slice.category.colour, left, slice.top + 1, size > 3 ? size - 0.5 : size, ROW - 2);
          const fits = Math.floor((size - 8) / 7);
          if (fits >= Math.min(5, slice.name.length)) {
            const label = slice.name.length > fits ? `${slice.name.slice(0, fits - 1)}…` : slice.name;
            write("#fff", label, left + 4, slice.top + ROW / 2, size - 8);
          }
          if (isSparse && !hovered && slice.cause?.start >= from) arrows.push(slice.cause);
          at = Math.max(at + 1, firstAfter(row, from + (left + size - GUTTER) / scale));
        }
      }
    }

    pen.rect(GUTTER, 0, width, height);
    pen.clip();
    pen.beginPath();
    for (const { start, top, effect } of arrows.filter((slice) => slice.effect)) {
      pen.moveTo(xAt(start), top + ROW - 1);
      pen.lineTo(xAt(effect.start), effect.top + 1);
    }
    pen.strokeStyle = hovered ? ink : `${quiet}80`;
    pen.stroke();
    byId("view").value = `${length(to - from)} from ${instant(Math.max(0, from), step / 10)}`;
  }

  function show(start, end) {
    const margin = (last - first) / 100 + SHORTEST, span = Math.min(Math.max(end - start, SHORTEST), last - first + 2 * margin);
    from = Math.min(Math.max((start + end - span) / 2, first - margin), last + margin - span);
    to = from + span;
    draw();
  }
  const zoom = (factor, pivot = (from + to) / 2) => show(pivot - (pivot - from) * factor, pivot + (to - pivot) * factor);
  const move = (by) => show(from + by, to + by);
  const frame = ([start, end]) => show(start - (end - start) / 20, end + (end - start) / 20);

  function sliceAt({ offsetX: x, offsetY: y }) {
    const row = tracks.flatMap((track) => track.rows).find(([{ top }]) => y >= top && y < top + ROW);
    const slice = x >= GUTTER && row ? row[firstAfter(row, timeAt(x - 2))] : undefined;
    return slice?.start <= timeAt(x + 2) ? slice : undefined;
  }

  function hover(slice, event) {
    const tip = byId("tip");
    hovered = slice;
    tip.hidden = !slice;
    if (slice) {
      const delay = slice.cause ? `\nstarted ${length(slice.start - slice.cause.start)} after the call began` : "";
      tip.textContent = `${slice.name} ${slice.detail}\n${length(slice.end - slice.start)} from ${instant(slice.start, 100)}${delay}`;
      tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - 410))}px`;
      tip.style.top = `${event.clientY + 16}px`;
    }
    draw();
  }

  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    const pixels = event.deltaMode ? 30 : 1;
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) move((event.deltaX * pixels * (to - from)) / room());
    else zoom(1.004 ** (event.deltaY * pixels), timeAt(Math.max(GUTTER, event.offsetX)));
  }, { passive: false });
  canvas.onpointerdown = (event) => {
    drag = { x: event.clientX, distance: 0 };
    if (event.isTrusted) canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    if (!drag) return hover(sliceAt(event), event);
    move(((drag.x - event.clientX) * (to - from)) / room());
    drag = { x: event.clientX, distance: drag.distance + Math.abs(drag.x - event.clientX) };
  };
  canvas.onpointerup = (event) => {
    const slice = drag?.distance < 4 && sliceAt(event);
    drag = undefined;
    if (slice) frame([slice.start, slice.end]);
  };
  canvas.onpointercancel = () => (drag = undefined);
  canvas.onpointerleave = () => hover();
  canvas.onkeydown = (event) => {
    const fifth = (to - from) / 5;
    const action = { ArrowLeft: () => move(-fifth), ArrowRight: () => move(fifth), ArrowUp: () => zoom(0.5), ArrowDown: () => zoom(2) }[event.key];
    if (action) event.preventDefault(), action();
  };
  const kernels = slices.filter((slice) => slice.category.name === "kernel");
  byId("kernels").disabled = !kernels.length;
  byId("kernels").onclick = () => frame(extent(kernels));
  byId("all").onclick = () => frame([first, last]);
  byId("in").onclick = () => zoom(0.5);
  byId("out").onclick = () => zoom(2);
  addEventListener("resize", draw);
  frame([first, last]);
});
