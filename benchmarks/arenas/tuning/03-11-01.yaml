# Food in a pocket against the fence.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 500
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 34, y: 0, z: 6}
      rotations: [300]
    - !Item
      name: Wall
      positions:
      - !Vector3 {x: 12, y: 0, z: 28}
      - !Vector3 {x: 5.75, y: 0, z: 21.5}
      rotations: [0, 0]
      sizes:
      - !Vector3 {x: 1, y: 3, z: 14}
      - !Vector3 {x: 11.5, y: 3, z: 1}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: 5, y: 0, z: 26}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
