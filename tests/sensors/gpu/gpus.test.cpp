#include <ergon/sensors/gpu/gpus.hpp>

#include <ergon/bus/system/shared_library.hpp>
#include <ergon/sensors/gpu/drm_clients.hpp>
#include <ergon/tests/sensors/energy/meter_rig.hpp>

namespace ergon::test {

namespace {

struct GpuRig : MeterRig {
  std::string card(int number, const std::string& driver, const std::string& address) const {
    const auto device = fmt::format("class/drm/card{}/device", number);
    attributes(device, {{"uevent", "DRIVER=" + driver + "\nPCI_SLOT_NAME=" + address}});
    return device;
  }

  void client(int pid, int descriptor, const std::string& address, int id,
              const std::string& busy) const {
    write(fmt::format("proc/{}/fdinfo/{}", pid, descriptor),
          fmt::format("pos:\t0\ndrm-client-id:\t{}\ndrm-pdev:\t{}\n{}\n", id, address, busy));
    const auto links = path() / fmt::format("proc/{}/fd", pid);
    create_directories(links);
    std::error_code exists;
    create_symlink("/dev/dri/renderD128", links / std::to_string(descriptor), exists);
  }
};

using Shares = std::map<int, double>;

} // namespace

TEST_CASE_FIXTURE(GpuRig, "NVML gives each GPU's energy and use, or the reason why not") {
  settings.nvml_library = binary_dir() / "tests/libmock_nvml.so";
  const SharedLibrary mock{settings.nvml_library};
  start();
  CHECK(sensor->devices() == Names{"gpu0", "gpu1", "gpu2"});
  CHECK(sensor->readable_devices() == Names{"gpu0", "gpu1"});
  CHECK(heard.said("gpu2 energy is not measured: nvmlDeviceGetPowerUsage: Not Supported"));
  CHECK(comes_to_watts("gpu1", 75.5));
  CHECK(comes_to_say("the energy of gpu1 cannot be shared among processes"));
  CHECK_FALSE(reading("gpu1_use").known());
  CHECK_FALSE(reading("gpu2_joules").known());

  mock.require<void(unsigned long long)>("mock_add_millijoules")(12'500);
  CHECK(comes_to_joules("gpu0", 12.5));
  Shares shares;
  for (const auto& [column, pid, amount] : frame.process_amounts)
    if (column->name == "gpu0_use" && amount > 0)
      shares[pid] = amount / reading("gpu0_use").value;
  CHECK(shares.size() == 2);
  CHECK(shares[1000] == doctest::Approx{0.75});
  CHECK(shares[1299] == doctest::Approx{0.25});

  sensor.reset();
  CHECK(mock.require<int()>("mock_users")() == 0);
}

TEST_CASE_FIXTURE(GpuRig, "a missing NVML matters only where there is an NVIDIA GPU") {
  settings.nvml_library = path() / "absent.so";
  CHECK(EnergySensor{settings}.empty());
  write("proc/driver/nvidia/gpus/0000:01:00.0/information", "");
  start();
  CHECK(heard.said("gpu0 energy is not measured: this NVIDIA GPU needs the NVML library"));
}

TEST_CASE_FIXTURE(GpuRig, "discrete GPUs are read through hwmon, and integrated ones left out") {
  card(0, "i915", "0000:00:02.0");
  card(1, "ast", "0000:01:00.0");
  attributes(card(2, "amdgpu", "0000:02:00.0") + "/hwmon/hwmon0",
             {{"power1_input", "9000000"}, {"in1_label", "vddnb"}});
  const auto arc = card(3, "xe", "0000:04:00.0") + "/hwmon/hwmon1";
  attributes(arc, {{"energy1_input", "1000000"}, {"energy2_input", "0"}});
  const auto radeon = card(4, "amdgpu", "0000:03:00.0");
  attributes(radeon, {{"hwmon/hwmon2/power1_average", "180000000"}});
  card(5, "nouveau", "0000:05:00.0");
  start();
  CHECK(sensor->devices() == Names{"gpu0", "gpu1", "gpu2"});
  CHECK(heard.said("gpu2 energy is not measured: the nouveau driver shows no power"));
  CHECK(comes_to_watts("gpu0", 180));
  CHECK(reading("gpu0_use").value == 0);
  attributes(arc, {{"energy1_input", "4000000"}});
  CHECK(comes_to_joules("gpu1", 3));

  attributes(radeon, {{"power/runtime_status", "suspended"}});
  CHECK(eventually([&] {
    tick();
    return !reading("gpu0_joules").known();
  }));
}

TEST_CASE_FIXTURE(GpuRig, "use comes from fdinfo, with a shared client counted once") {
  const auto script = [&](long step) {
    const auto gfx = fmt::format("drm-engine-gfx:\t{0} ns\ndrm-engine-dec:\t{0} ns\n"
                                 "drm-engine-capacity-dec:\t2",
                                 7'000'000'000 + step * 500'000'000);
    client(10, 3, "A", 1, gfx);
    client(11, 3, "A", 1, gfx);
    client(11, 4, "A", 1, gfx);
    client(
        12, 3, "B", 1,
        fmt::format("drm-cycles-rcs:\t{}\ndrm-total-cycles-rcs:\t{}", step * 25, 9 + step * 100));
    client(13, 3, "C", 2, gfx);
  };
  DrmClients clients{path() / "proc", {"A", "B"}};
  script(0);
  CHECK(clients.sample(10).at(0).share_of_pid.empty());
  script(1);
  const auto uses = clients.sample(12);
  CHECK(uses.at(0).share_of_pid == Shares{{11, 0.5}});
  CHECK(uses.at(1).share_of_pid == Shares{{12, 0.25}});
  script(2);
  remove_all(path() / "proc/12");
  CHECK(clients.sample(13).at(1).share_of_pid.empty());
}

} // namespace ergon::test
