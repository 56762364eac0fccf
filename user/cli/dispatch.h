#pragma once

/* Does all that the program does; returns its exit status. */
int command_main(char *const *argv);
