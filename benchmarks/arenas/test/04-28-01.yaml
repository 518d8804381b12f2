# A wide hot zone, which costs too much to cross.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 500
    passMark: 0.62
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 12, y: 0, z: 3}
      rotations: [0]
    - !Item
      name: HotZone
      positions:
      - !Vector3 {x: 15, y: 0, z: 20}
      rotations: [0]
      sizes:
      - !Vector3 {x: 29.9, y: 0, z: 26}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: 12, y: 0, z: 37}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
