# Writes OUTPUT, a C++ file that holds the page around its data. WEB is the folder of the page's own
# files, and CHART_JS is Chart.js, which keeps its licence notice.

cmake_minimum_required(VERSION 3.25)

# Appends a module to `script`, after those that it imports. They all end up in one scope.
function(add_module name)
  list(APPEND added ${name})
  file(READ ${WEB}/${name} text)
  string(REGEX MATCHALL " from '\\./[a-z_]+\\.js'" imports "${text}")
  foreach(import IN LISTS imports)
    string(REGEX MATCH "[a-z_]+\\.js" import "${import}")
    if(NOT import IN_LIST added)
      add_module(${import})
    endif()
  endforeach()
  string(REGEX REPLACE "(^|\n)import [^;]*;" "" text "${text}")
  string(REGEX REPLACE "(^|\n)export " "\\1" text "${text}")
  set(script "${script}${text}" PARENT_SCOPE)
  set(added ${added} PARENT_SCOPE)
endfunction()

# Returns the source by which a Content-Security-Policy allows one inline text.
function(policy_source text result)
  string(SHA256 hash "${text}")
  string(TOUPPER ${hash} hash)
  execute_process(COMMAND printf ${hash} COMMAND basenc --base16 -d COMMAND base64
    OUTPUT_VARIABLE hash OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${result} "'sha256-${hash}'" PARENT_SCOPE)
endfunction()

add_module(main.js)
file(READ ${WEB}/style.css style)
file(READ ${CHART_JS} chart)
foreach(part style chart script)
  policy_source("${${part}}" ${part}_source)
endforeach()

set(data ")page\"sv; }\nstd::string_view after_data() { return R\"page(")
file(READ ${WEB}/page.html html)
string(CONFIGURE "${html}" html @ONLY)
file(WRITE ${OUTPUT} "#include <string_view>
namespace ergon::page {
using namespace std::literals;
std::string_view before_data() { return R\"page(${html})page\"sv; }
}
")
