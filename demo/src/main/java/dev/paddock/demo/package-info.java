/** A naive cache and Paddock under the same load. {@link dev.paddock.demo.PaddockNode} is the part to copy. */
@NullMarked
package dev.paddock.demo;

import org.jspecify.annotations.NullMarked;
