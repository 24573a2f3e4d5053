#pragma once

#include <ergon/sensors/call_traces/call_log.hpp>

#include <map>

namespace simdjson::dom {
class element;
}

namespace ergon::traces {

/// The samples of a trace-event file. They name a frame of a tree, which may be defined later:
/// in the table `stackFrames`, or among the nodes of V8's Profile and ProfileChunk events.
class JsonSamples {
public:
  explicit JsonSamples(CallLog& log) : log_{log} {}

  void define_frame(std::string_view id, const simdjson::dom::element& frame);
  void add_sample(std::int64_t ts, std::uint32_t track, std::string_view frame_id);

  /// `data` is the event's args.data. A start says which thread is sampled, and from when.
  void start_profile(const std::string& id, std::int64_t ts, std::uint32_t track,
                     const simdjson::dom::element& data);
  void add_chunk(const std::string& id, std::int64_t ts, std::uint32_t track,
                 const simdjson::dom::element& data);

  /// A whole profile by itself, as in a .cpuprofile file.
  void add_profile(std::uint32_t track, const simdjson::dom::element& whole);

  void finish(Diagnostics& diagnostics);

private:
  static constexpr std::uint32_t no_node = ~0U;

  struct Node {
    std::uint32_t parent = no_node;
    SymbolId symbol = 0; ///< None for V8's root, and for a frame that is never defined.
    bool defined = false;
    bool idle = false;
    std::uint64_t samples = 0;
  };

  struct Step {
    std::int64_t delta_ns;
    std::uint32_t node;
    std::int64_t weight_ns;
    std::int64_t count;
  };

  struct Profile {
    bool started = false;
    std::int64_t now_ns = 0;
    std::uint32_t track = 0;
    std::vector<Step> early; ///< Chunks come from another thread, so they can precede their start.
    std::unordered_map<std::int64_t, std::uint32_t> nodes;
  };

  std::uint32_t new_node();
  std::uint32_t node_of(std::string_view id);
  std::uint32_t node_of(Profile& profile, std::int64_t id);
  void define_node(Profile& profile, const simdjson::dom::element& node);
  void add_part(Profile& profile, const simdjson::dom::element& part,
                const simdjson::dom::element& data);
  void take_steps(Profile& profile);

  CallLog& log_;
  std::vector<Node> nodes_;
  TextTable<std::uint32_t> frames_;
  std::map<std::string, Profile> profiles_;
  std::uint64_t skipped_ = 0;
};

} // namespace ergon::traces
