#include "formats/conda/environment_file.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "formats/conda/yaml.hpp"

namespace cuvet::conda {
namespace {

using Kind = EnvironmentFile::Kind;

bool is_yaml_name(std::string_view file_name) {
  const std::string name = lower(file_name);
  return name.ends_with(".yml") || name.ends_with(".yaml") || name.ends_with("pixi.lock");
}

Spec spec_at(std::string_view text, size_t line) {
  if (auto spec = Spec::parse(text, line)) return std::move(*spec);
  throw MalformedInput(format("{}'{}' is no package for conda",
                              line == 0 ? "" : format("line {}: ", line), shortened(text, 80)));
}

void add_record(EnvironmentFile& file, std::string_view address, size_t line) {
  auto record = Record::at(address);
  if (!record)
    throw MalformedInput(format("line {}: '{}' is not the address of a built conda package", line,
                                shortened(without_secrets(address), 80)));
  if (std::ranges::count(file.channels, record->channel()) == 0 && file.channels.size() < 20)
    file.channels.emplace_back(record->channel());
  file.only_these_channels = true;
  file.records.push_back(std::move(*record));
}

void add_channel(EnvironmentFile& file, const std::string& channel) {
  if (channel == "nodefaults") {
    file.only_these_channels = true;
  } else {
    file.channels.push_back(channel);
  }
}

// Blank lines fill the gaps, so that a requirement has the same line number as in its file.
void add_for_pip(EnvironmentFile& file, const std::string& requirement, size_t line,
                 size_t& last_line) {
  file.pip_section.append(std::max(line, last_line + 1) - last_line - 1, '\n');
  file.pip_section += requirement + "\n";
  last_line = line;
}

EnvironmentFile read_list(std::string_view text) {
  EnvironmentFile file;
  size_t number = 0;
  size_t last_for_pip = 0;
  for (const std::string_view raw : split(text, '\n')) {
    const std::string_view line = trim(raw.substr(0, raw.find(" #")));
    ++number;
    if (line.empty() || line.starts_with('#')) continue;
    if (line == "@EXPLICIT") {
      file.kind = Kind::explicit_list;
    } else if (file.kind == Kind::explicit_list) {
      add_record(file, line, number);
    } else if (const size_t mark = line.rfind("=pypi_0"); mark != std::string_view::npos) {
      // conda lists what pip installed as NAME=VERSION=pypi_0, and cannot install that itself.
      const Spec spec = spec_at(line.substr(0, mark), number);
      add_for_pip(file, format("{}={}", spec.name, spec.text.substr(spec.name.size())), number,
                  last_for_pip);
    } else {
      file.specs.push_back(spec_at(line, number));
    }
  }
  return file;
}

EnvironmentFile read_environment_yml(const YamlNode& document) {
  EnvironmentFile file{Kind::environment_yml, document["name"].text};
  for (const YamlNode& channel : document["channels"].items) add_channel(file, channel.text);
  if (document["dependencies"].kind != YamlNode::Kind::list)
    throw MalformedInput("it has no list of dependencies");
  size_t last_line = 0;
  for (const YamlNode& item : document["dependencies"].items) {
    if (item.kind == YamlNode::Kind::scalar) {
      if (!item.text.empty()) file.specs.push_back(spec_at(item.text, item.line));
      continue;
    }
    if (item.items.size() != 1 || item.items[0].key != "pip" || !item["pip"].text.empty())
      throw MalformedInput(format("line {} is neither a package nor a list for pip", item.line));
    for (const YamlNode& each : item["pip"].items) {
      if (each.kind != YamlNode::Kind::scalar)
        throw MalformedInput(format("line {} is no requirement for pip", each.line));
      add_for_pip(file, each.text, each.line, last_line);
    }
  }
  return file;
}

void add_wheel(EnvironmentFile& file, const YamlNode& package, const std::string& address,
               const std::string& sha256) {
  const auto wheel = python::WheelName::parse(address);
  const python::WheelName source{python::normal_name(package["name"].text),
                                 package["version"].text};
  file.wheels.push_back({wheel.value_or(source),
                         wheel ? python::Locked::Form::wheel : python::Locked::Form::source,
                         address, sha256});
}

[[noreturn]] void refuse_platform(std::string_view subdir) {
  throw MalformedInput(format("it has no packages for {}; --platform names another", subdir));
}

// An entry is "conda: ADDRESS" or "pypi: ADDRESS". Before version 6, the list of all packages has
// "url: ADDRESS" instead.
const std::string& address_in(const YamlNode& entry) {
  return entry[entry["conda"].text.empty() ? entry["pypi"].text.empty() ? "url" : "pypi" : "conda"]
      .text;
}

EnvironmentFile read_pixi_lock(const YamlNode& document, std::string_view subdir,
                               const std::string& environment) {
  EnvironmentFile file{Kind::pixi_lock, environment.empty() ? "default" : environment};
  for (const YamlNode& each : document["environments"].items) {
    if (each.key != file.name) file.other_environments.push_back(each.key);
  }
  const YamlNode& chosen = document["environments"][file.name];
  if (chosen.items.empty())
    throw MalformedInput(format("it has no environment '{}'; --group names one of: {}", file.name,
                                join_some(file.other_environments, 8)));
  for (const YamlNode& channel : chosen["channels"].items) {
    const std::string& url = channel["url"].text;
    file.channels.push_back(url.substr(0, url.find_last_not_of('/') + 1));
  }
  // From version 7 on, a platform may have a name of its own.
  const YamlNode* listed = &chosen["packages"][subdir];
  for (const YamlNode& platform : document["platforms"].items) {
    if (listed->items.empty() && platform["subdir"].text == subdir)
      listed = &chosen["packages"][platform["name"].text];
  }
  if (listed->items.empty()) refuse_platform(subdir);
  std::map<std::string_view, const YamlNode*> by_address;
  for (const YamlNode& each : document["packages"].items) by_address[address_in(each)] = &each;
  for (const YamlNode& entry : listed->items) {
    const std::string& address = address_in(entry);
    const auto found = by_address.find(address);
    if (found == by_address.end() && !address.empty())
      throw MalformedInput(format("line {} names a package that it does not describe", entry.line));
    // The project's own code is built from a folder.
    if (address.empty() || (!contains(address, "://") && !Record::at(address))) continue;
    const YamlNode& package = *found->second;
    if (!entry["pypi"].text.empty()) {
      add_wheel(file, package, address, package["sha256"].text);
      continue;
    }
    add_record(file, address, entry.line);
    Record& record = file.records.back();
    record.hash = package["sha256"].text;
    record.size = parse_unsigned(package["size"].text).value_or(0);
    record.depends.emplace();
    for (const YamlNode& need : package["depends"].items) record.add_dependency(need.text);
    for (const YamlNode& limit : package["constrains"].items) record.add_constraint(limit.text);
  }
  return file;
}

EnvironmentFile read_conda_lock(const YamlNode& document, std::string_view subdir) {
  EnvironmentFile file{Kind::conda_lock};
  for (const YamlNode& package : document["package"].items) {
    if (package["platform"].text != subdir) continue;
    const std::string& sha256 = package["hash"]["sha256"].text;
    if (package["manager"].text == "pip") {
      add_wheel(file, package, package["url"].text, sha256);
      continue;
    }
    add_record(file, package["url"].text, package.line);
    Record& record = file.records.back();
    record.hash = sha256;
    record.depends.emplace();
    for (const YamlNode& need : package["dependencies"].items)
      record.add_dependency(need.key.empty() ? need.text : need.key);
  }
  if (file.records.empty()) refuse_platform(subdir);
  return file;
}

std::vector<std::string> split_first(std::vector<std::string> words) {
  if (words.empty() || !(contains(words[0], " install ") || contains(words[0], " create ")))
    return words;
  const std::vector<std::string> first = python::split_words(words[0]);
  words.insert(words.erase(words.begin()), first.begin(), first.end());
  return words;
}

}  // namespace

bool is_environment_file(std::string_view file_name, std::string_view text) {
  const std::string name = lower(file_name);
  if (name.ends_with("pixi.lock") || contains(name, "conda-lock.y")) return true;
  return std::ranges::any_of(split(text, '\n'), [&](std::string_view line) {
    return is_yaml_name(name)
               ? trim(line).starts_with("dependencies") &&
                     (line.starts_with('d') || name.starts_with("env"))
               : trim(line) == "@EXPLICIT" || line.starts_with("# $ conda create --name");
  });
}

EnvironmentFile read_environment_file(std::string_view file_name, std::string_view text,
                                      std::string_view subdir, const std::string& environment) {
  if (trim(text).empty()) throw MalformedInput("it is empty");
  EnvironmentFile file;
  if (is_yaml_name(file_name)) {
    const YamlNode document = read_yaml(text);
    file = !document["environments"].items.empty() ? read_pixi_lock(document, subdir, environment)
           : !document["package"].items.empty()    ? read_conda_lock(document, subdir)
                                                   : read_environment_yml(document);
  } else {
    file = read_list(text);
  }
  if (!environment.empty() && file.kind != Kind::pixi_lock)
    throw MalformedInput("only a pixi.lock has environments for --group to choose from");
  if (file.specs.empty() && file.records.empty() && file.pip_section.empty())
    throw MalformedInput("it lists no package");
  for (const Record& record : file.records) {
    if (record.subdir() != subdir && record.subdir() != "noarch") refuse_platform(subdir);
  }
  return file;
}

bool is_conda_line(const std::vector<std::string>& words) {
  const std::vector<std::string> all = split_first(words);
  return all.size() > 2 && (all[0] == "conda" || all[0].ends_with("mamba")) &&
         (all[1] == "install" || all[1] == "create");
}

EnvironmentFile read_arguments(std::vector<std::string> words) {
  const size_t first = is_conda_line(words) ? 2 : 0;
  words = split_first(std::move(words));
  EnvironmentFile file;
  for (size_t i = first; i < words.size(); ++i) {
    const size_t equals = words[i].starts_with("--") ? words[i].find('=') : std::string::npos;
    const std::string flag = words[i].substr(0, equals);
    const auto value = [&] {
      if (equals != std::string::npos) return words[i].substr(equals + 1);
      if (++i == words.size()) throw MalformedInput(format("{} needs a value", flag));
      return words[i];
    };
    if (flag == "-c" || flag == "--channel") {
      add_channel(file, value());
    } else if (flag == "-n" || flag == "--name") {
      file.name = value();
    } else if (flag == "--override-channels") {
      file.only_these_channels = true;
    } else if (flag != "-y" && flag != "--yes" && flag != "-q" && flag != "--quiet") {
      file.specs.push_back(spec_at(words[i], 0));
    }
  }
  if (file.specs.empty()) throw MalformedInput("there is no package for conda to install");
  if (file.channels.empty()) {
    file.channels = {"conda-forge"};
    file.only_these_channels = true;
  }
  return file;
}

}  // namespace cuvet::conda
