#pragma once

#include <ergon/reporters/experiments/experiment.hpp>
#include <ergon/sensors/conditions/conditions.hpp>

namespace ergon {

/// Adds the warnings and notes that an experiment's figures and conditions call for.
void add_cautions(ExperimentResults& results, const Conditions& conditions);

} // namespace ergon
