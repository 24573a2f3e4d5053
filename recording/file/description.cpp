#include <ergon/recording/file/description.hpp>

#include <ergon/bus/error.hpp>

#include <algorithm>

namespace ergon::recording {

namespace {

/// Calls `visit` with each key of the table `about`, and the member that holds its value.
template <class Described, class Visit>
void for_each_key(Described& described, Visit visit) {
  visit("writer", described.writer);
  visit("imported", described.imported);
  visit("threads", described.threads);
  visit("whole_machine", described.whole_machine);
  visit("switches_only", described.switches_only);
  visit("finished", described.finished);
  visit("tick_ns", described.tick_ns);
  visit("backend", described.about.backend);
  visit("formula", described.about.formula);
  visit("shows_machine", described.about.shows_machine);
  visit("kernel", described.kernel);
  visit("cpu_model", described.machine.cpu_model);
  visit("guest", described.machine.guest);
  visit("idle_watts", described.machine.budget.idle_watts);
  visit("max_watts", described.machine.budget.max_watts);
  visit("watts_origin", described.machine.budget.origin);
  visit("watts_rated", described.machine.budget.rated);
}

template <class Value>
void read_value(const Statement& row, Value& value) {
  if constexpr (std::is_same_v<Value, std::string>)
    value = row.text(0);
  else if constexpr (std::is_integral_v<Value>)
    value = static_cast<Value>(row.integer(0));
  else
    value = row.real(0);
}

Topology read_topology(const Database& database) {
  constexpr std::int64_t most_cpus = 1 << 16;
  Topology topology;
  Statement cpus{database, "SELECT cpu, core, package FROM cpus ORDER BY cpu"};
  const auto number = [&](int column) {
    if (cpus.integer(column) < 0 || cpus.integer(column) >= most_cpus)
      throw Error{database.name() + " is damaged: a CPU's number is out of range"};
    return static_cast<int>(cpus.integer(column));
  };
  while (cpus.next()) {
    topology.cpus.push_back({number(0), number(1), number(2)});
    topology.cores = std::max(topology.cores, number(1) + 1);
  }
  return topology;
}

} // namespace

void write_description(Database& database, const Description& description) {
  Statement about{database, "REPLACE INTO about VALUES (?, ?)"};
  for_each_key(description,
               [&](std::string_view key, const auto& value) { about.with(key, value).next(); });
  Statement cpus{database, "REPLACE INTO cpus VALUES (?, ?, ?)"};
  for (const auto& cpu : description.machine.topology.cpus)
    cpus.with(cpu.id, cpu.core, cpu.package).next();
}

Description read_description(const Database& database) {
  Description description;
  Statement about{database, "SELECT value FROM about WHERE name = ? AND value IS NOT NULL"};
  for_each_key(description, [&](std::string_view key, auto& value) {
    if (about.with(key).next())
      read_value(about, value);
  });
  description.about.guest = description.machine.guest;
  description.machine.topology = read_topology(database);
  return description;
}

void write_stats(Database& database, const std::optional<AnomalyCounts>& counts) {
  Statement stats{database, "REPLACE INTO stats VALUES (?, ?, ?)"};
  for (std::size_t i = 0; i < anomaly_table.size(); ++i) {
    const auto count =
        counts ? std::optional{static_cast<std::int64_t>(counts->at(i))} : std::nullopt;
    stats.with(anomaly_table[i].name, count, anomaly_table[i].description).next();
  }
}

AnomalyCounts read_stats(const Database& database) {
  AnomalyCounts counts{};
  Statement stats{database, "SELECT value FROM stats WHERE name = ?"};
  for (std::size_t i = 0; i < anomaly_table.size(); ++i)
    if (stats.with(anomaly_table[i].name).next())
      counts[i] = static_cast<std::uint64_t>(stats.integer(0));
  return counts;
}

} // namespace ergon::recording
