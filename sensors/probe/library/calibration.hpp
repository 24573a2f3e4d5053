#pragma once

namespace ergon::probe {

/// Times the hooks on an empty function, and tells the recorder. It needs a Shield, and a thread
/// that has a workspace and no open call.
void calibrate();

} // namespace ergon::probe
