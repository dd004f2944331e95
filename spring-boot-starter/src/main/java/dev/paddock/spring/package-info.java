/** Paddock for Spring Boot: auto-configuration, a cache manager and {@link dev.paddock.spring.Locked}. */
@NullMarked
package dev.paddock.spring;

import org.jspecify.annotations.NullMarked;
