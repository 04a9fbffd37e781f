/* The folders, jars and assemblies that the JVM or .NET loaded a program from. */
#pragma once

#include "analyzer/outline/outline.h"
#include "analyzer/recording/model.h"

/* Appends the absolute paths that the process's arguments or CLASSPATH name; none for another runtime. An
 * entry that ends in an asterisk stays one. The list owns them. */
void class_path_of(const struct run *run, const struct process *process, string_list *entries);

/* Outlines the classes of one entry. Returns false if it is unreadable, or has too many to be worth it. */
bool outline_class_path_entry(struct outline *outline, const char *entry);
