// A formula that is a CAF actor, in a plugin:
//
//     ergon monitor firefox --plugin ./libexample_formula_actor.so
//
// A program adds the same formula to MonitorSettings::custom instead.

#include <ergon/actors/plugins/caf_actors.hpp>
#include <ergon/formulas/custom/plugin.hpp>

namespace {

/// Gives each row the most watts that it has drawn so far.
caf::behavior peak_watts(caf::event_based_actor* /*self*/) {
  auto peaks = std::make_shared<std::map<std::pair<ergon::Kind, std::string>, double>>();
  return {[peaks](const ergon::Frame& frame) {
    ergon::Values values;
    for (std::size_t index = 0; index < frame.rows().size(); ++index) {
      const ergon::RowView row{frame, index};
      auto& peak = peaks->try_emplace({row.kind(), row.name()}, NAN).first->second;
      peak = std::fmax(peak, row["joules"] / row["seconds"]);
      values.by_name["peak_watts"].push_back(peak);
    }
    return values;
  }};
}

} // namespace

ERGON_PLUGIN(extensions) {
  extensions.formulas.push_back(ergon::actor_formula(
      {.name = "peak", .consumes = {"joules"}, .outputs = {{"peak_watts", "W", ergon::Total::max}}},
      peak_watts));
}
