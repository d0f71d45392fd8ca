// What the modules in the folders beside it may assume of dom.js.

type Content = Node | string;
type Attributes = Record<string, unknown>;

export function html<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, attributes?: Attributes, ...children: Content[]): HTMLElementTagNameMap[Tag];
export function svg(tag: string, attributes?: Attributes, ...children: Content[]): SVGElement;
export function format(value: number | string | null | undefined, digits?: number): string;
export function powerOfTen(exponent: number): string;
export function say(element: Element, text: string): void;
export function button(content: Content | Content[], label: string, onclick: () => void, attributes?: Attributes): HTMLButtonElement;
export function icon(path: string): SVGElement;
export function download(name: string, type: string, content: string): void;
export function card(kind: string, body: Element): { element: HTMLElement; tools: HTMLElement; describe(panel: { name: string; title: string; reading: string }): void };
export function lastAtMost(values: number[], value: number): number;
