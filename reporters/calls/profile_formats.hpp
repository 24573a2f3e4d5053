#pragma once

#include <ergon/bus/anomaly.hpp>
#include <ergon/reporters/calls/listing.hpp>
#include <ergon/reporters/output.hpp>
#include <ergon/reporters/reports/records.hpp>

namespace ergon {

/// A profile, with where it comes from.
struct Profile {
  CallTree tree;
  std::string name;             ///< Of its recording.
  std::int64_t time_ns = 0;     ///< The end of its range.
  std::int64_t interval_ns = 0; ///< The length of its range.
  AnomalyCounts anomalies{};    ///< Of the whole recording.
};

/// A listing of one profile, or of two whose trees are aligned.
struct ProfileReport {
  const Profile& profile;
  const Profile* other = nullptr;
  Listing listing;
};

void write_profile_table(const ProfileReport& report, Output& output);
void write_profile_csv(const ProfileReport& report, Output& output);
void write_profile_json(const ProfileReport& report, Output& output);

/// Returns what a reader must know of its figures, a sentence on each line.
[[nodiscard]] std::string profile_notes(const Profile& profile);

/// Returns the lines of the table alone, with its header.
[[nodiscard]] std::vector<std::string> profile_table_lines(const ProfileReport& report);

/// Returns a line's fields, as CSV and JSON have them.
[[nodiscard]] std::vector<RecordField> profile_fields(const ProfileReport& report,
                                                      const Listing::Line& line);

} // namespace ergon
