#include <ergon/sensors/energy/watts_text.hpp>

#include <ergon/tests/support/property.hpp>

#include <fmt/format.h>

namespace ergon::test {

TEST_CASE("watts are read as meters print them") {
  for (const std::string line : {"1234.5",
                                 " +1234.5\r",
                                 "\ufeff1234.5",
                                 "\"1234.5\"",
                                 "1234,5",
                                 "1,234.5",
                                 "1.234,5 W",
                                 "1234,500",
                                 "1234.5W",
                                 "1234.5\u00a0W",
                                 "1234.5 Watts",
                                 "1.2345e3",
                                 "1.2345 kW",
                                 "1234500 mW",
                                 "1234.5 (W)",
                                 "Power: 1234.5",
                                 "Power (kW): 1.2345",
                                 "power_mw=1234500",
                                 "U=230V I=5.4A P=1234.5",
                                 "power=1234.5 voltage=230",
                                 "230.1 V, 5.4 A, 1234.5 W",
                                 "PS1 Input Power | 1234.5 Watts | ok",
                                 "    Instantaneous power reading:     1234.5 Watts",
                                 R"({"voltage": 230, "apower": 1234.5})",
                                 "1798900000,1234.5",
                                 "1798900000.25 1234.5",
                                 "1798900000;1234,5",
                                 "2027-01-02T10:00:00Z,1234.5,W",
                                 "\"2027-01-02 10:00:00\",\"1234.5\"",
                                 "02.01.2027 10:00;1234,5",
                                 "[10:00:00.5]\t1234.5"}) {
    INFO(line);
    CHECK(parse_watts(line).value_or(-1) == doctest::Approx{1234.5}.epsilon(1e-12));
  }
  CHECK(parse_watts("0") == 0);
  CHECK(parse_watts("2500000 uW") == 2.5);
  CHECK(parse_watts(".5") == 0.5);
  CHECK(parse_watts("0,125") == 0.125);
}

TEST_CASE("a line that is ambiguous or about something else has no watts") {
  for (const std::string line : {"",
                                 "nan",
                                 "inf",
                                 "1e999",
                                 "-5",
                                 "\u22125 W",
                                 "1,234",
                                 "1 234 W",
                                 "1'234.5 W",
                                 "1.2.3",
                                 "230 42",
                                 "230.1,42.5",
                                 "42 W 43 W",
                                 "230 V",
                                 "42 Wh",
                                 "42 kWh",
                                 "42 VA",
                                 "5 MW",
                                 "42 W/m2",
                                 "42 %",
                                 "45 °C",
                                 "230 [V]",
                                 "Error 404",
                                 "power factor: 0.9",
                                 "time,watts",
                                 "1798900000",
                                 "2027-01-02",
                                 "10:00",
                                 "42000000",
                                 "0x2a",
                                 "Maximum during sampling period: 400 Watts"}) {
    INFO(line);
    CHECK_FALSE(parse_watts(line));
  }
}

TEST_CASE("printed watts are read back, and no text gives impossible ones") {
  check_property([](std::uint16_t tenths, const std::string& noise) {
    const double watts = tenths / 10.0;
    RC_ASSERT(parse_watts(fmt::format("{} W", watts)).value_or(-1) == watts);
    const double read = parse_watts(noise).value_or(0);
    RC_ASSERT(read >= 0 && read <= most_meter_watts);
  });
}

} // namespace ergon::test
