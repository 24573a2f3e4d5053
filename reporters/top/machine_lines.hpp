#pragma once

#include <ergon/bus/machine.hpp>
#include <ergon/bus/reporter.hpp>
#include <ergon/reporters/top/board.hpp>
#include <ergon/reporters/top/line.hpp>

namespace ergon::top {

/// Adds the lines about the whole machine: its power and CPU load, its energy and their source.
void paint_machine(const Board& board, const Machine& machine, const About& about,
                   std::size_t width, Screen& screen);

} // namespace ergon::top
