// Every answer was computed by cuvet. This script only looks them up, and sets them as text.
"use strict";
const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const systemTitles = {
  "linux-x86_64": "Linux on x86-64, or WSL",
  "windows-x86_64": "Windows",
  "linux-aarch64": "Linux on Arm",
};
const verdicts = {
  native: "runs",
  jit: "runs, but compiles its kernels at first start",
  fails: "does not run",
  unknown: "is not known to run",
};
const menus = ["gpu", "driver", "system"];
// The version that is chosen for each package. Without one, it is the best that runs.
const chosen = new Map();

function fillMenus() {
  for (const gpu of [...data.gpus].reverse()) {
    const group = Object.assign(document.createElement("optgroup"), {label: gpu.title});
    group.append(...gpu.names.map(name => new Option(name, name)));
    byId("gpu").append(group);
  }
  for (const {name, cuda} of [...data.drivers].reverse())
    byId("driver").append(new Option(`${name} (CUDA ${cuda})`, name));
  for (const {name} of data.systems) byId("system").append(new Option(systemTitles[name], name));
}

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const usual = {gpu: "RTX 4090", driver: "580", system: "linux-x86_64"};
  for (const id of menus) {
    const values = [...byId(id).options].map(option => option.value);
    byId(id).value = [given.get(id), usual[id], values[0]].find(value => values.includes(value));
  }
  chosen.clear();
  for (const [name, version] of given) if (!menus.includes(name)) chosen.set(name, version);
}

function writeAddress() {
  const entries = [...menus.map(id => [id, byId(id).value]), ...chosen];
  history.replaceState(null, "", "#" + new URLSearchParams(entries));
}

function answerAt(number) {
  const [tone, command, then, ...notes] = data.answers[number].map(each => data.texts[each]);
  return {tone, command: then ? `${command}\n${then}` : command, notes};
}

function showAnswer(section, framework, version, answer) {
  const subject = version ? `${framework.title} ${version}` : `The best ${framework.title}`;
  let sentence = `${subject} ${verdicts[answer.tone]} on this machine`;
  if (!answer.command) {
    sentence = version ? `${sentence}.` : `No release of ${framework.title} is known to run here.`;
  } else if (answer.tone === "fails") {
    sentence += ". This is the nearest that does:";
  } else {
    sentence = version ? `${sentence}:` : `The newest ${framework.title} that suits this machine:`;
  }
  section.querySelector(".verdict").textContent = sentence;
  section.querySelector(".command").hidden = !answer.command;
  section.querySelector(".command code").textContent = answer.command;
  section.querySelector(".command button").textContent = "Copy";
  section.querySelector(".notes").replaceChildren(
    ...answer.notes.map(text => Object.assign(document.createElement("li"), {textContent: text})));
}

async function copyCommand(section) {
  const code = section.querySelector(".command code");
  getSelection().selectAllChildren(code);
  const button = section.querySelector(".command button");
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Press Ctrl+C";
  }
}

function sectionFor(framework, answers) {
  const section = byId("framework").content.firstElementChild.cloneNode(true);
  const group = section.querySelector(".releases");
  const versions = ["", ...framework.versions];
  section.dataset.package = framework.package;
  section.querySelector("h2").textContent = framework.title;
  group.setAttribute("aria-label", `Releases of ${framework.title}`);
  const select = index => {
    [...group.children].forEach((button, each) => {
      button.setAttribute("aria-checked", each === index);
      button.tabIndex = each === index ? 0 : -1;
    });
    showAnswer(section, framework, versions[index], answers[index]);
  };
  const choose = index => {
    if (index === 0) chosen.delete(framework.package);
    else chosen.set(framework.package, versions[index]);
    select(index);
    group.children[index].focus();
    writeAddress();
  };
  versions.forEach((version, index) => {
    const button = document.createElement("button");
    Object.assign(button, {className: answers[index].tone, textContent: version || "best"});
    button.setAttribute("role", "radio");
    button.setAttribute("aria-label", `${version || "The best"}: ${verdicts[answers[index].tone]}`);
    button.addEventListener("click", () => choose(index));
    button.addEventListener("keydown", event => {
      const last = versions.length - 1;
      const next = {
        ArrowLeft: index - 1, ArrowUp: index - 1, ArrowRight: index + 1, ArrowDown: index + 1,
        Home: 0, End: last,
      }[event.key];
      if (next === undefined || event.altKey) return;
      event.preventDefault();
      choose(Math.max(0, Math.min(next, last)));
    });
    group.append(button);
  });
  section.querySelector(".command button").addEventListener("click", () => copyCommand(section));
  select(Math.max(0, versions.indexOf(chosen.get(framework.package))));
  return section;
}

function show() {
  const [gpuName, driverName, systemName] = menus.map(id => byId(id).value);
  const gpu = data.gpus.findIndex(each => each.names.includes(gpuName));
  const driver = data.drivers.findIndex(each => each.name === driverName);
  const system = data.systems.findIndex(each => each.name === systemName);
  const choice = (system * data.gpus.length + gpu) * data.drivers.length + driver;
  const answers = data.rows[data.choices[choice]].map(answerAt);
  const isSupported = answers.length > 0;
  byId("unsupported").hidden = isSupported;
  byId("legend").hidden = !isSupported;
  byId("unsupported").textContent = `Driver ${driverName} does not support the ${gpuName}, so ` +
    `nothing runs. That GPU takes driver ${data.gpus[gpu].drivers}.`;
  const frameworks = isSupported ? data.systems[system].frameworks : [];
  byId("frameworks").replaceChildren(
    ...frameworks.map(each => sectionFor(each, answers.splice(0, each.versions.length + 1))));
  byId("own-command").textContent =
    `cuvet pick NAME --gpu "${gpuName}" --driver ${driverName} --platform ${systemName}`;
}

fillMenus();
byId("about").textContent = `The commands are for Python ${data.python}. They come from cuvet's ` +
  `catalog of ${data.date}, which was read from the wheels themselves.`;
byId("machine").addEventListener("change", () => { writeAddress(); show(); });
addEventListener("hashchange", () => { readAddress(); show(); });
readAddress();
show();
