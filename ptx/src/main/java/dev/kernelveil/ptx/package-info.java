/**
 * PTX text. {@link dev.kernelveil.ptx.PtxEditor} renames and strips it in a stream,
 * {@link dev.kernelveil.ptx.PtxComparison} checks such an edit, and {@link dev.kernelveil.ptx.PtxModule} is the tree for
 * everything that has to understand the code.
 */
package dev.kernelveil.ptx;
