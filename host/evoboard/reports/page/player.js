const FRAMES_PER_SECOND = 40, LEAST_SECONDS = 3;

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

for (const replay of document.querySelectorAll(".replay")) {
  const button = replay.querySelector("button"), slider = replay.querySelector("input");
  const parts = painters(replay), last = Number(slider.max);
  const rate = Math.min(FRAMES_PER_SECOND, last / LEAST_SECONDS);
  let timer = 0;
  const show = frame => { slider.value = frame; parts.forEach(paint => paint(frame)); };
  const pause = () => { clearInterval(timer); timer = 0; button.textContent = "Play"; };
  const play = () => {
    const first = slider.valueAsNumber < last ? slider.valueAsNumber : 0, began = performance.now();
    button.textContent = "Pause";
    show(first);
    timer = setInterval(() => {
      const frame = Math.min(first + Math.floor((performance.now() - began) * rate / 1000), last);
      show(frame);
      if (frame === last || replay.hidden) pause();
    }, 1000 / FRAMES_PER_SECOND);
  };
  button.onclick = () => timer ? pause() : play();
  slider.oninput = () => { pause(); show(slider.valueAsNumber); };
  show(last);
}

for (const nav of document.querySelectorAll("nav")) {
  const tabs = [...nav.children], replays = nav.parentNode.querySelectorAll(".replay");
  for (const chosen of tabs) {
    chosen.onclick = () => tabs.forEach((tab, at) => {
      tab.setAttribute("aria-pressed", tab === chosen);
      replays[at].hidden = tab !== chosen;
    });
  }
}
