#include <ergon/sensors/energy/frequency_sensor.hpp>

#include <ergon/tests/sensors/energy/meter_rig.hpp>

namespace ergon::test {

namespace {

struct FrequencyRig : MeterRig {
  std::optional<FrequencySensor> frequency;

  void start() {
    frequency.emplace(roots()).start(1, {}, heard);
    tick();
  }

  void tick() {
    frequency->read({}, heard);
    frequency->fill(1, frame = {}, heard);
  }

  void set(int id, const std::string& khz, const std::string& states) const {
    attributes(fmt::format("devices/system/cpu/cpu{}/cpufreq", id),
               {{"scaling_cur_freq", khz}, {"stats/time_in_state", states}});
  }
};

} // namespace

TEST_CASE_FIXTURE(FrequencyRig, "frequencies are means, and times in each state are sums") {
  set(0, "1000000", "3000000 100\n1000000 500");
  set(1, "3000000", "3000000 700\n1000000 0");
  start();
  set(0, "1000000", "3000000 125\n1000000 575");
  set(1, "3000000", "3000000 800\n1000000 0");
  tick();
  CHECK(reading("frequency_hz").value == doctest::Approx{2e9});
  CHECK(reading("frequency_hz", -1, 1).value == doctest::Approx{3e9});
  CHECK(reading("seconds_at_khz_3000000").value == 1.25);
  CHECK(reading("seconds_at_khz_1000000").value == 0.75);

  set(0, "<unknown>", "");
  set(1, "3000000", "3000000 9000\n1000000 0");
  tick();
  CHECK(reading("frequency_hz").value == doctest::Approx{3e9});
  CHECK_FALSE(reading("frequency_hz", -1, 0).known());
  CHECK_FALSE(reading("seconds_at_khz_3000000").known());
}

TEST_CASE_FIXTURE(FrequencyRig, "a large machine is sampled, and says so") {
  write("sys/devices/system/cpu/online", "0-127");
  for (int id = 0; id < 128; ++id)
    set(id, id < 64 ? "1000000" : "2000000", "2000000 0");
  start();
  for (int id = 0; id < 128; ++id)
    set(id, id < 64 ? "1000000" : "2000000", "2000000 100");
  tick();
  CHECK(frame.series().size() == 2);
  CHECK(reading("frequency_hz").value == doctest::Approx{1.5e9});
  CHECK(reading("seconds_at_khz_2000000").value == 128);
  CHECK(reading("seconds_at_khz_2000000").has(Mark::scaled));
}

} // namespace ergon::test
