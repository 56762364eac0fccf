/* The tables of the I/O views. A function returns its table where more is to be said. */
#pragma once

#include "view/io/scene.h"

struct table *io_add_disks(const struct io_scene *scene);
void io_add_devices(const struct io_scene *scene);

void io_add_reasons(const struct io_scene *scene);
void io_add_causes(const struct io_scene *scene);
void io_add_amplification(const struct io_scene *scene);

void io_add_files(const struct io_scene *scene);
void io_add_descriptors(const struct io_scene *scene);

void io_add_processes(const struct io_scene *scene);
void io_add_threads(const struct io_scene *scene);

void io_add_interfaces(const struct io_scene *scene);

void io_add_slowest(const struct io_scene *scene);
