#pragma once

#include <ergon/bus/system/sockets.hpp>
#include <ergon/tests/support/process.hpp>

#include <fmt/format.h>

namespace ergon::test {

/// Returns the path of a program that the scripts have unpacked, or that is installed, or none.
inline std::optional<std::string> find_server(const std::string& name) {
  for (const auto& folder : {binary_dir() / "servers/usr/bin", std::filesystem::path{"/usr/bin"}})
    if (exists(folder / name))
      return folder / name;
  return std::nullopt;
}

/// Returns 127.0.0.1:PORT with a port that nothing listens on.
inline std::string free_address() {
  return "127.0.0.1:" + std::to_string(port_of(listen_on("0", "")));
}

/// Returns the command that runs InfluxDB on this address, with its files in the folder.
inline Words influx_server(const std::string& program, const Scratch& folder,
                           const std::string& address) {
  return {program, "-config",
          folder.write("config", fmt::format(R"(reporting-enabled = false
      bind-address = "127.0.0.1:0"
      [meta]
      dir = "{0}/meta"
      [data]
      dir = "{0}/data"
      wal-dir = "{0}/wal"
      [monitor]
      store-enabled = false
      [http]
      auth-enabled = true
      bind-address = "{1}")",
                                             folder.path().string(), address))};
}

/// Waits for Ergon to serve metrics, and returns the HOST:PORT that it has announced last.
inline std::string served_address(const Started& ergon) {
  constexpr std::string_view lead = "serving http://";
  ergon.await_err("/metrics\n");
  const auto said = ergon.err();
  const auto start = said.rfind(lead) + lead.size();
  return said.substr(start, said.find('/', start) - start);
}

} // namespace ergon::test
