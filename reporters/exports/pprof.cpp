#include <ergon/reporters/exports/exports.hpp>

#include <ergon/bus/text.hpp>

#include <algorithm>
#include <array>
#include <map>
#include <protozero/pbf_writer.hpp>

#define ZLIB_CONST
#include <zlib.h>

namespace ergon::exports {

namespace {

class Gzip {
public:
  explicit Gzip(Output& output) : output_{output} {
    constexpr int gzip_header = 16;
    if (deflateInit2(&stream_, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + gzip_header, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
      throw std::bad_alloc{};
  }
  Gzip(const Gzip&) = delete;
  Gzip& operator=(const Gzip&) = delete;
  ~Gzip() { ::deflateEnd(&stream_); }

  void write(std::string_view bytes, bool last) {
    stream_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream_.avail_in = static_cast<uInt>(bytes.size());
    do {
      stream_.next_out = reinterpret_cast<Bytef*>(packed_.data());
      stream_.avail_out = static_cast<uInt>(packed_.size());
      ::deflate(&stream_, last ? Z_FINISH : Z_NO_FLUSH);
      output_.write({packed_.data(), packed_.size() - stream_.avail_out});
    } while (stream_.avail_out == 0);
  }

private:
  Output& output_;
  z_stream stream_{};
  std::array<char, 64 << 10> packed_{};
};

/// The numbers of the fields in pprof's profile.proto.
namespace field {
enum Profile : protozero::pbf_tag_type {
  sample_type = 1,
  sample = 2,
  mapping = 3,
  location = 4,
  function = 5,
  string_table = 6,
  time_nanos = 9,
  duration_nanos = 10,
  comment = 13,
  default_sample_type = 14
};
enum ValueType : protozero::pbf_tag_type { type = 1, unit = 2 };
enum Sample : protozero::pbf_tag_type { location_id = 1, value = 2 };
enum Mapping : protozero::pbf_tag_type { id = 1, filename = 5, has_functions = 7 };
enum Location : protozero::pbf_tag_type { mapping_id = 2, line = 4 };
enum Line : protozero::pbf_tag_type { function_id = 1 };
enum Function : protozero::pbf_tag_type { name = 2 };
} // namespace field

/// A profile's fields may come in any order and number, so it is written a part at a time.
class PprofWriter {
public:
  PprofWriter(const CallTree& tree, Output& output) : tree_{tree}, gzip_{output} { add_string(""); }

  void add_types() {
    const auto& basis = tree_.basis;
    const auto* clock = basis.sampled || basis.clock == CallClock::cpu ? "cpu" : "wall";
    for (const auto& [weight, type, unit] : {std::tuple{Weight::samples, "samples", "count"},
                                             {Weight::calls, "calls", "count"},
                                             {Weight::time, clock, "nanoseconds"},
                                             {Weight::joules, "energy", "nanojoules"}}) {
      if (!has_weight(basis, weight))
        continue;
      weights_.push_back(weight);
      const auto type_name = add_string(type);
      const auto unit_name = add_string(unit);
      protozero::pbf_writer message{profile_, field::sample_type};
      message.add_int64(field::type, type_name);
      message.add_int64(field::unit, unit_name);
    }
    add_text(field::default_sample_type, basis.has_time ? clock : "samples");
    if (const auto joules = basis.joules({}); joules.known())
      add_text(field::comment, "energy is " + std::string{joules.power_source()} +
                                   (joules.has(Mark::partial) ? ", and a lower bound" : ""));
  }

  void add_times(recording::TimeRange covered, bool imported) {
    if (!imported)
      profile_.add_int64(field::time_nanos, covered.first_ns);
    profile_.add_int64(field::duration_nanos, covered.last_ns - covered.first_ns);
  }

  /// A function and its one location both have its position in the tree's list as their id.
  void add_functions() {
    for (std::uint64_t id = 1; id < tree_.functions.size(); ++id) {
      const auto mapping = mapping_of(tree_.functions[id].module);
      const auto name = add_string(tree_.functions[id].name);
      {
        protozero::pbf_writer function{profile_, field::function};
        function.add_uint64(field::id, id);
        function.add_int64(field::name, name);
      }
      {
        protozero::pbf_writer location{profile_, field::location};
        location.add_uint64(field::id, id);
        location.add_uint64(field::mapping_id, mapping);
        protozero::pbf_writer{location, field::line}.add_uint64(field::function_id, id);
      }
      pass_on();
    }
  }

  void add_samples() {
    std::vector<std::uint32_t> path;
    std::vector<std::int64_t> values(weights_.size());
    for (const auto& node : std::span{tree_.nodes}.subspan(1)) {
      path.resize(node.depth);
      path.back() = node.function;
      std::ranges::transform(weights_, values.begin(),
                             [&](Weight weight) { return weight_of(node.self, weight); });
      if (std::ranges::count(values, 0) == std::ssize(values))
        continue;
      pass_on();
      protozero::pbf_writer sample{profile_, field::sample};
      sample.add_packed_uint64(field::location_id, path.rbegin(), path.rend());
      sample.add_packed_int64(field::value, values.begin(), values.end());
    }
  }

  void finish() { gzip_.write(bytes_, true); }

private:
  std::int64_t add_string(std::string_view text) {
    profile_.add_string(field::string_table, printable(text));
    return strings_++;
  }

  void add_text(field::Profile where, std::string_view text) {
    const auto position = add_string(text);
    profile_.add_int64(where, position);
  }

  std::uint64_t mapping_of(const std::string& module) {
    const auto [entry, added] = mappings_.try_emplace(module, mappings_.size() + 1);
    if (added) {
      const auto filename = add_string(module);
      protozero::pbf_writer mapping{profile_, field::mapping};
      mapping.add_uint64(field::id, entry->second);
      mapping.add_int64(field::filename, filename);
      mapping.add_bool(field::has_functions, true);
    }
    return entry->second;
  }

  void pass_on() {
    if (constexpr std::size_t plenty = 128 << 10; bytes_.size() < plenty)
      return;
    gzip_.write(bytes_, false);
    bytes_.clear();
  }

  const CallTree& tree_;
  Gzip gzip_;
  std::string bytes_;
  protozero::pbf_writer profile_{bytes_};
  std::int64_t strings_ = 0;
  std::map<std::string, std::uint64_t> mappings_;
  std::vector<Weight> weights_;
};

} // namespace

void write_pprof(const CallTree& tree, recording::TimeRange covered, bool imported,
                 Output& output) {
  PprofWriter writer{tree, output};
  writer.add_types();
  writer.add_times(covered, imported);
  writer.add_functions();
  writer.add_samples();
  writer.finish();
}

} // namespace ergon::exports
