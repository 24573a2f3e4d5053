#include <ergon/sensors/probe/call_filter.hpp>

#include <algorithm>
#include <fnmatch.h>

namespace ergon {

namespace {

/// Returns where the brackets open that close at `end`, or npos.
std::size_t opening_of(std::string_view text, std::size_t end, char open, char close) {
  int depth = 0;
  for (auto at = end; at != std::string_view::npos; --at) {
    if (text[at] == close)
      ++depth;
    else if (text[at] == open && --depth == 0)
      return at;
  }
  return std::string_view::npos;
}

/// Also drops the return type, which only the names of templates have.
std::string without_brackets(std::string_view name) {
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  std::string bare;
  for (int depth = 0; !name.empty(); name.remove_prefix(1)) {
    if (depth == 0 && bare.ends_with("operator") && name[0] != '_')
      return bare.append(name);
    if (name.starts_with(anonymous))
      name.remove_prefix(anonymous.size() - 1);
    else if (name[0] == '<' || name[0] == '[')
      ++depth;
    else if (depth > 0)
      depth -= name[0] == '>' || name[0] == ']' ? 1 : 0;
    else if (name[0] == ' ')
      bare.clear();
    else
      bare += name[0];
  }
  return bare;
}

std::vector<std::string> spellings_of(const std::string& name) {
  const auto parameters = opening_of(name, name.rfind(')'), '(', ')');
  if (parameters == std::string::npos)
    return {name};
  const auto head = name.substr(0, parameters);
  return {name, head, without_brackets(head)};
}

} // namespace

probe::Verdict CallFilter::judge(const std::string& name) {
  const auto spellings = spellings_of(name);
  const auto matches_any = [&](const std::vector<std::string>& patterns) {
    bool any = false;
    for (const auto& pattern : patterns) {
      if (std::ranges::none_of(spellings, [&](const std::string& spelling) {
            return spelling == pattern || ::fnmatch(pattern.c_str(), spelling.c_str(), 0) == 0;
          }))
        continue;
      matched_.insert(pattern);
      any = true;
    }
    return any;
  };
  const bool wanted = settings_.only.empty() || matches_any(settings_.only);
  const bool skipped = matches_any(settings_.skip);
  if (matches_any(settings_.roots))
    return probe::Verdict::root;
  return wanted && !skipped ? probe::Verdict::keep : probe::Verdict::skip;
}

std::vector<std::string> CallFilter::idle_patterns() const {
  std::vector<std::string> idle;
  for (const auto* patterns : {&settings_.roots, &settings_.only, &settings_.skip})
    std::ranges::copy_if(*patterns, std::back_inserter(idle), [this](const std::string& pattern) {
      return !matched_.contains(pattern);
    });
  return idle;
}

} // namespace ergon
