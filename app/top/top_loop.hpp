#pragma once

#include <ergon/app/signals.hpp>
#include <ergon/app/top/top_view.hpp>

namespace ergon::app {

/// Shows a view on the terminal until the user quits, a signal asks for that, or the terminal goes.
/// Any of `signals` does, other than SIGTSTP, SIGCONT and SIGWINCH, which must be among them.
void show_until_quit(Feeds& feeds, TopView& view, Signals& signals);

} // namespace ergon::app
