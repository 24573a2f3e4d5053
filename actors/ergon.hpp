#pragma once

// The whole library, as <ergon/ergon.hpp>. The headers that it reaches are those installed.

#include <ergon/actors/calls/call_profiler.hpp>
#include <ergon/actors/commands/child.hpp>
#include <ergon/actors/meter.hpp>
#include <ergon/actors/plugins/loader.hpp>
#include <ergon/actors/profile/system_profile.hpp>
#include <ergon/actors/regions/regions.hpp>
#include <ergon/actors/runtime/runtime.hpp>
#include <ergon/bus/power.hpp>
#include <ergon/formulas/custom/plugin.hpp>
#include <ergon/recording/calls/call_profile.hpp>
#include <ergon/recording/calls/call_search.hpp>
#include <ergon/reporters/calls/listing.hpp>
#include <ergon/reporters/fleet/influx.hpp>
#include <ergon/reporters/fleet/prometheus.hpp>
#include <ergon/reporters/formats.hpp>
#include <ergon/reporters/recording/recorder.hpp>
