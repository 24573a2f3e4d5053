#include <ergon/reporters/exports/exports.hpp>

#include <ergon/reporters/exports/names.hpp>
#include <ergon/reporters/exports/spool.hpp>

namespace ergon::exports {

bool has_weight(const CallBasis& basis, Weight weight) {
  switch (weight) {
  case Weight::time: return basis.has_time;
  case Weight::samples: return basis.sampled;
  case Weight::calls: return !basis.sampled;
  default: return basis.has_joules;
  }
}

std::int64_t weight_of(const CallCost& cost, Weight weight) {
  switch (weight) {
  case Weight::time: return cost.ns;
  case Weight::samples: return cost.samples;
  case Weight::calls: return cost.calls;
  default: return std::llround(cost.joules * 1e9);
  }
}

void write_folded(const CallTree& tree, Weight weight, Output& output) {
  std::vector<std::string> frames;
  frames.reserve(tree.functions.size());
  for (const auto& function : tree.functions)
    frames.push_back(folded_frame(function.name));
  Spool text{output};
  std::string path;
  std::vector<std::size_t> ends{0}; // Of the path down to each depth.
  for (const auto& node : std::span{tree.nodes}.subspan(1)) {
    ends.resize(node.depth);
    path.resize(ends.back());
    path.append(node.depth > 1 ? 1 : 0, ';').append(frames[node.function]);
    ends.push_back(path.size());
    if (const auto amount = weight_of(node.self, weight); amount > 0) {
      text.add(path);
      text.add(' ');
      text.add_integer(amount);
      text.add('\n');
      text.pass_on();
    }
  }
  text.flush();
}

} // namespace ergon::exports
