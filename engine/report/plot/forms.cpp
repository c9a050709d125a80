#include "engine/report/plot/forms.hpp"

#include <cmath>

#include "engine/core/text.hpp"

namespace opbench::engine::plot {
namespace {

using Works = std::vector<const Work*>;

/// Replaces each size with what `text_of` makes of it. The digits of "i64" or of a hash are none.
std::string with_sizes(const std::string& work, const std::function<std::string(double)>& text_of) {
  std::string text;
  bool may_start = true;
  for (std::size_t at = 0; at < work.size();) {
    const std::size_t end = std::min(work.find_first_not_of("0123456789", at), work.size());
    if (!may_start || end == at) {
      may_start = std::string_view(",:= ").find(work[at]) != std::string_view::npos;
      text += work[at++];
      continue;
    }
    double size = 0;
    for (; at < end; ++at) size = (10 * size) + (work[at] - '0');
    text += text_of(size);
    may_start = at < work.size() && work[at] == 'x';
    if (may_start) text += work[at++];
  }
  return text;
}

std::vector<Works> split_works(const Works& works,
                               const std::function<std::string(const Work&)>& key_of) {
  std::map<std::string, std::size_t> places;
  std::vector<Works> parts;
  for (const Work* work : works) {
    const std::size_t place = places.try_emplace(key_of(*work), places.size()).first->second;
    parts.resize(places.size());
    parts[place].push_back(work);
  }
  return parts;
}

bool has_each_x_once(const Works& works) {
  std::set<const Axis::Level*> seen;
  return std::ranges::all_of(works, [&](const Work* work) { return seen.insert(work->x).second; });
}

/// How one of the sizes goes with x, over several works.
struct Dependence {
  bool is_constant = true;
  bool is_multiple = true;
  double factor = 0;
};

/// The works must have one outline.
std::vector<Dependence> dependences_in(const Works& works) {
  const std::vector<double> first = sizes_in(works[0]->text);
  const double first_x = works[0]->x->number;
  std::vector<Dependence> all(first.size());
  for (const Work* work : works) {
    const std::vector<double> sizes = sizes_in(work->text);
    for (std::size_t i = 0; i < all.size(); ++i) {
      all[i].is_constant &= sizes[i] == first[i];
      all[i].is_multiple &= first_x > 0 && sizes[i] * first_x == first[i] * work->x->number;
      all[i].factor = first_x > 0 ? first[i] / first_x : 0;
    }
  }
  return all;
}

bool has_one_outline(const Works& works) {
  return split_works(works, [](const Work& work) { return outline_of(work.text); }).size() == 1;
}

/// Whether the ids alone show one form. Two points may lie on a multiple by chance.
bool is_evident(const Works& works) {
  return has_each_x_once(works) && has_one_outline(works) &&
         std::ranges::all_of(dependences_in(works), [&](const Dependence& size) {
           return size.is_constant || (size.is_multiple && (size.factor == 1 || works.size() > 2));
         });
}

/// One entry of a spec has one form, unless it lists an op twice.
std::vector<Works> by_entry(const Works& works) {
  std::vector<Works> forms;
  const auto origin = [](const Work& work) {
    return fmt::format("{} {}", work.result->context, work.result->source);
  };
  const auto attributes = [](const Work& work) {
    return work.text.substr(std::min(work.text.find(' '), work.text.size()));
  };
  for (const Works& entry : split_works(works, origin)) {
    for (const Works& alike :
         has_each_x_once(entry) ? std::vector<Works>{entry} : split_works(entry, attributes)) {
      if (has_each_x_once(alike)) {
        forms.push_back(alike);
      } else {
        for (const Work* work : alike) forms.push_back({work});
      }
    }
  }
  return forms;
}

std::vector<Works> forms_among(const Works& works) {
  if (is_evident(works)) return {works};
  std::vector<Works> parts = by_entry(works);
  constexpr std::size_t most_to_pair = 40;  // Every pair is tried, and a legend holds fewer.
  if (parts.size() > most_to_pair) return parts;
  std::vector<Works> forms;
  for (Works& part : parts) {
    const auto fitting = std::ranges::find_if(forms, [&](Works both) {
      both.insert(both.end(), part.begin(), part.end());
      return is_evident(both);
    });
    if (fitting == forms.end()) {
      forms.push_back(std::move(part));
    } else {
      fitting->insert(fitting->end(), part.begin(), part.end());
    }
  }
  return forms;
}

std::string name_of_form(const Works& form, const Axis& x) {
  if (!has_one_outline(form)) return form[0]->result->source;
  const std::vector<Dependence> sizes = dependences_in(form);
  std::size_t place = 0;
  return with_sizes(form[0]->text, [&](double size) -> std::string {
    const auto [is_constant, is_multiple, factor] = sizes[place++];
    if (is_constant) return fmt::format("{:.0f}", size);
    if (!is_multiple) return "*";
    if (factor == 1) return x.key;
    return factor > 1 ? fmt::format("{:g}{}", factor, x.key)
                      : fmt::format("({}/{:g})", x.key, 1 / factor);
  });
}

}  // namespace

std::string work_text(const Entry& entry) {
  std::vector<std::string> others = entry.id.attributes;
  std::erase_if(others, [&](const std::string& attribute) {
    return entry.result->params.contains(attribute.substr(0, attribute.find('=')));
  });
  return entry.id.inputs + (others.empty() ? "" : " " + joined(others, ","));
}

std::string outline_of(const std::string& work) {
  return with_sizes(work, [](double /*size*/) { return "*"; });
}

std::vector<double> sizes_in(const std::string& work) {
  std::vector<double> sizes;
  with_sizes(work, [&](double size) {
    sizes.push_back(size);
    return "";
  });
  return sizes;
}

std::vector<std::string> forms_of(std::span<const Work> works, const Axis& x) {
  Works all;
  for (const Work& work : works) all.push_back(&work);
  // A number changes only sizes, but a shape may change the rank.
  const auto outline = [&](const Work& work) { return x.is_numeric ? outline_of(work.text) : ""; };
  std::vector<std::string> names(works.size());
  std::map<std::string, std::size_t> uses;
  for (const Works& alike : split_works(all, outline)) {
    for (const Works& form : forms_among(alike)) {
      std::string name = name_of_form(form, x);
      if (const std::size_t use = ++uses[name]; use > 1) name += fmt::format(" ({})", use);
      for (const Work* work : form) names[work - works.data()] = name;
    }
  }
  return names;
}

}  // namespace opbench::engine::plot
