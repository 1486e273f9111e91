const MILLISECONDS_PER_PAINT = 25;

// Each moving path holds all its points, and which slice of them each frame shows.
function painters(replay) {
  const paths = [...replay.querySelectorAll("[data-spans]")].map(path => {
    const steps = path.dataset.steps.split(" "), spans = path.dataset.spans.split(" ");
    return frame => {
      const shown = steps.slice(spans[2 * frame], spans[2 * frame + 1]).join("");
      path.setAttribute("d", shown.replace(/^L/, "M"));
    };
  });
  const readouts = [...replay.querySelectorAll("[data-readouts]")].map(output => {
    const texts = JSON.parse(output.dataset.readouts);
    return frame => { output.textContent = texts[frame]; };
  });
  return [...paths, ...readouts];
}

// After Back, the browser restores the controls by itself, and may send no event for it.
function follow(control, update) {
  control.addEventListener("input", update);
  addEventListener("pageshow", () => setTimeout(update));
}

for (const replay of document.querySelectorAll(".replay")) {
  const button = replay.querySelector("button");
  const slider = replay.querySelector("[type=range]");
  const speed = replay.querySelector("select");
  const parts = painters(replay);
  const last = Number(slider.max);
  let timer = 0;

  const paint = () => parts.forEach(part => part(slider.valueAsNumber));
  const pause = () => {
    clearInterval(timer);
    timer = 0;
    button.textContent = "Play";
  };
  const play = () => {
    let frame = slider.valueAsNumber < last ? slider.valueAsNumber : 0;
    let before = performance.now();
    button.textContent = "Pause";
    timer = setInterval(() => {
      const now = performance.now();
      frame = Math.min(frame + speed.value * (now - before) / 1000, last);
      before = now;
      slider.value = Math.floor(frame);
      paint();
      if (frame === last || replay.hidden) pause();
    }, MILLISECONDS_PER_PAINT);
  };
  button.onclick = () => timer ? pause() : play();
  slider.oninput = pause;
  addEventListener("pagehide", pause);
  follow(slider, paint);
}

for (const nav of document.querySelectorAll("nav")) {
  const tabs = [...nav.querySelectorAll("input")];
  const replays = nav.parentNode.querySelectorAll(".replay");
  follow(nav, () => tabs.forEach((tab, at) => { replays[at].hidden = !tab.checked; }));
}
