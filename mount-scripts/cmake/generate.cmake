# Makes a header with an array for each NAME=FILE. The shell hooks stay scripts, so that their
# shells' linters can read them, and the help stays text, so that mcpconf(1) can be made from it.
function(embed header)
  set(content "#pragma once\n")
  foreach(pair ${ARGN})
    string(REGEX MATCH "(.*)=(.*)" pair ${pair})
    set(name ${CMAKE_MATCH_1})
    set(path ${PROJECT_SOURCE_DIR}/${CMAKE_MATCH_2})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} bytes HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes ${bytes})
    string(APPEND content "static const char ${name}[] = {${bytes}0};\n")
  endforeach()
  file(CONFIGURE OUTPUT generated/${header} CONTENT "${content}")
endfunction()

embed(help_text.h help_text=cli/help.txt)
embed(hook_scripts.h hook_script_bash=mount-scripts/hooks/hook.bash
      hook_script_zsh=mount-scripts/hooks/hook.zsh hook_script_fish=mount-scripts/hooks/hook.fish)
target_include_directories(mcpconf SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS docs/man/commands.awk)
execute_process(COMMAND awk -f docs/man/commands.awk cli/help.txt
                WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                OUTPUT_VARIABLE COMMANDS OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
configure_file(docs/man/mcpconf.1.in generated/mcpconf.1 @ONLY)
