/* One function for each command; main.c has the table. Each returns the exit status. */
#pragma once

#include "cli/places.h"

enum exit_status command_mount(const struct invocation *invocation);
enum exit_status command_unmount(const struct invocation *invocation);
enum exit_status command_run(const struct invocation *invocation);
enum exit_status command_render(const struct invocation *invocation);
enum exit_status command_explain(const struct invocation *invocation);
enum exit_status command_session_set(const struct invocation *invocation);
enum exit_status command_session_rm(const struct invocation *invocation);
enum exit_status command_session_ls(const struct invocation *invocation);
enum exit_status command_path(const struct invocation *invocation);
enum exit_status command_hook_bash(const struct invocation *invocation);
enum exit_status command_hook_zsh(const struct invocation *invocation);
enum exit_status command_hook_fish(const struct invocation *invocation);
enum exit_status command_hook_attach(const struct invocation *invocation);
enum exit_status command_hook_event(const struct invocation *invocation);
enum exit_status command_trust(const struct invocation *invocation);
enum exit_status command_doctor(const struct invocation *invocation);
enum exit_status command_profiles(const struct invocation *invocation);
