#pragma once

namespace ergon {

/// Unmaps the pages of code and constants that this process has not changed. Most were touched only
/// while its libraries loaded, and those that are needed again come back from the page cache.
/// It is for the command alone: a program that links Ergon would count the faults as its own.
void release_startup_pages();

} // namespace ergon
