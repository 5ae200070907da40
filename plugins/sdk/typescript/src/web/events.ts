/** Events, for targets that are in no tree. */

import { now } from "../engine/clock.ts";
import { reportStray } from "../stray.ts";

type Listener = ((event: Event) => void) | { handleEvent(event: Event): void };

interface Listening {
  listener: Listener;
  capture: boolean;
  once: boolean;
  isRemoved: boolean;
}

const PHASES = { NONE: 0, CAPTURING_PHASE: 1, AT_TARGET: 2, BUBBLING_PHASE: 3 };

const stopped = new WeakSet<Event>();

export class Event {
  readonly type: string;
  readonly bubbles: boolean;
  readonly cancelable: boolean;
  readonly composed: boolean;
  readonly isTrusted = false;
  readonly timeStamp = now();
  defaultPrevented = false;
  cancelBubble = false;
  target: EventTarget | null = null;
  currentTarget: EventTarget | null = null;

  constructor(type: string, init?: EventInit | null) {
    if (type === undefined) throw new TypeError("An event needs a type");
    this.type = String(type);
    this.bubbles = Boolean(init?.bubbles);
    this.cancelable = Boolean(init?.cancelable);
    this.composed = Boolean(init?.composed);
  }

  get srcElement(): EventTarget | null {
    return this.target;
  }

  get eventPhase(): number {
    return this.currentTarget ? PHASES.AT_TARGET : PHASES.NONE;
  }

  get returnValue(): boolean {
    return !this.defaultPrevented;
  }

  composedPath(): EventTarget[] {
    return this.currentTarget ? [this.currentTarget] : [];
  }

  initEvent(type: string, bubbles = false, cancelable = false): void {
    if (!this.currentTarget) Object.assign(this, { type, bubbles, cancelable, defaultPrevented: false, target: null });
  }

  preventDefault(): void {
    if (this.cancelable) this.defaultPrevented = true;
  }

  stopPropagation(): void {
    this.cancelBubble = true;
  }

  stopImmediatePropagation(): void {
    this.cancelBubble = true;
    stopped.add(this);
  }
}

Object.assign(Event, PHASES);
Object.assign(Event.prototype, PHASES);

export class CustomEvent extends Event {
  readonly detail: unknown;

  constructor(type: string, init?: CustomEventInit | null) {
    super(type, init);
    this.detail = init?.detail ?? null;
  }
}

function capturing(options: boolean | EventListenerOptions | undefined): boolean {
  return Boolean(typeof options === "object" ? options?.capture : options);
}

export class EventTarget {
  /** Made on first use, as most signals never get a listener. A list is replaced, not changed, so a dispatch keeps its own. */
  #listeners: Map<string, Listening[]> | undefined;

  #find(type: string, listener: Listener | null, capture: boolean): Listening | undefined {
    return this.#listeners?.get(type)?.find((one) => one.listener === listener && one.capture === capture);
  }

  addEventListener(type: string, listener: Listener | null, options?: boolean | AddEventListenerOptions): void {
    const { once = false, signal } = (typeof options === "object" && options) || {};
    const capture = capturing(options);
    if (!listener || signal?.aborted || this.#find(type, listener, capture)) return;
    this.#listeners ??= new Map();
    this.#listeners.set(type, [...(this.#listeners.get(type) ?? []), { listener, capture, once, isRemoved: false }]);
    signal?.addEventListener("abort", () => this.removeEventListener(type, listener, capture));
  }

  removeEventListener(type: string, listener: Listener | null, options?: boolean | EventListenerOptions): void {
    const found = this.#find(type, listener, capturing(options));
    if (!found) return;
    found.isRemoved = true;
    this.#listeners?.set(type, this.#listeners.get(type)?.filter((one) => one !== found) ?? []);
  }

  dispatchEvent(event: Event): boolean {
    if (!(event instanceof Event)) throw new TypeError("Only an Event can be dispatched");
    if (event.currentTarget) throw new DOMException("The event is being dispatched", "InvalidStateError");
    event.target = event.currentTarget = this;
    for (const one of this.#listeners?.get(event.type) ?? []) {
      const { listener, capture, once, isRemoved } = one;
      if (isRemoved || stopped.has(event)) continue;
      if (once) this.removeEventListener(event.type, listener, capture);
      try {
        if (typeof listener === "function") listener.call(this, event);
        else listener.handleEvent(event);
      } catch (error) {
        reportStray(error);
      }
    }
    event.currentTarget = null;
    stopped.delete(event);
    return !event.defaultPrevented;
  }
}
